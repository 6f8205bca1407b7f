package hosts

import "testing"

func TestParse(t *testing.T) {
	for written, want := range map[string]string{
		"*": "*", " Example.COM. ": "example.com", "example.com:8443": "example.com:8443", "*.example.com": "*.example.com",
		"10.0.0.1:80": "10.0.0.1:80", "[::1]": "::1", "[0:0::1]:80": "[::1]:80", "::ffff:10.0.0.1": "10.0.0.1",

		"": "", "https://example.com": "", "example.com/path": "", "example.com:0": "", "example.com:65536": "", "example.com:http": "",
		"*example.com": "", "a.*.com": "", "*.": "", "*:443": "", "a..com": "", "a b.com": "", "10.0.0.0/8": "", "gİthub.com": "",
	} {
		if got, ok := Parse(written); got != want || ok != (want != "") {
			t.Errorf("Parse(%q) = %q, %v; want %q", written, got, ok, want)
		}
	}
}

func TestAllows(t *testing.T) {
	list := List{"api.test", "*.below.test", "port.test:8443", "10.0.0.1", "[::1]:80"}
	for address, want := range map[string]bool{
		"api.test:443": true, "API.test.:80": true, "a.below.test:443": true, "a.b.below.test:1": true, "port.test:8443": true,
		"10.0.0.1:22": true, "[::ffff:10.0.0.1]:22": true, "[0::1]:80": true,

		"a.api.test:443": false, "myapi.test:443": false, "api.test.other.test:443": false, "apİ.test:443": false, "below.test:443": false,
		"notbelow.test:443": false, ".below.test:443": false, "other.test/.below.test:443": false, "port.test:443": false, "[::1]:81": false, ":80": false,
	} {
		if list.Allows(address) != want {
			t.Errorf("Allows(%q) = %v", address, !want)
		}
		if open, closed := append(List{Any}, list...), (List{}); !open.Allows(address) || closed.Allows(address) {
			t.Errorf("%q is refused by an open list, or allowed by an empty one", address)
		}
	}
}
