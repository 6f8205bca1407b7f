package web

import (
	"net/http"
	"testing"
)

func TestTheCookieIsSecureBehindAnyProxyWithTLS(t *testing.T) {
	at := address{port: 7421, remote: "https://laptop.example"}
	for _, c := range []struct {
		host, proto string
		want        bool
	}{
		{"Laptop.example", "", true},
		{"127.0.0.1:7421", "https", true},
		{"127.0.0.1:7421", "", false},
	} {
		if got := at.overTLS(&http.Request{Host: c.host, Header: http.Header{"X-Forwarded-Proto": {c.proto}}}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
