package config_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/config"
)

func TestAPIOnTCP(t *testing.T) {
	for keys, mistake := range map[string]string{
		`listen = "127.0.0.1:7420"`:                                 "",
		`listen = "[::1]:7420"`:                                     "",
		`listen = "localhost:7420"`:                                 "",
		`listen = ":7420", allow_plain_http = true`:                 "",
		`listen = "0.0.0.0:7420", tls_cert = "/c", tls_key = "/k"`:  "",
		`listen = ":7420"`:                                          "plain HTTP",
		`listen = "0.0.0.0:7420"`:                                   "plain HTTP",
		`listen = "localhost.example:7420"`:                         "plain HTTP",
		`listen = "7420"`:                                           "not a host and a port",
		`listen = "127.0.0.1:70000"`:                                "not a host and a port",
		`listen = "127.0.0.1:7420", tls_cert = "/c"`:                "both",
		`listen = "127.0.0.1:7420", allow_plain_http = "true"`:      "true or false",
		`listen = "127.0.0.1:7420", tls_cert = "c", tls_key = "/k"`: "a path that starts",
	} {
		_, err := config.Parse("config.toml", []byte("\napi = { "+keys+" }"))
		if (err == nil) != (mistake == "") || err != nil && (!strings.HasPrefix(err.Error(), "config.toml:2: ") || !strings.Contains(err.Error(), mistake)) {
			t.Errorf("%s: got %v, want %q", keys, err, mistake)
		}
	}
}
