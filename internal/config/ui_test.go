package config_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/config"
)

func TestThePagesAddress(t *testing.T) {
	for keys, want := range map[string]string{
		`port = 1, url = "HTTPS://Box.example:443/"`: "https://box.example",
		`port = 1, url = "http://localhost:8000"`:    "http://localhost:8000",
		`port = 1, url = "http://box.example"`:       "use https",
		`port = 1, url = "https://box.example/ui"`:   "only a scheme, a host and a port",
		`port = 1, url = "box.example"`:              "must be a URL",
		`url = "https://box.example"`:                "needs a fixed port",
		`port = 70000`:                               "65535",
	} {
		cfg, err := config.Parse("config.toml", []byte("ui = { "+keys+" }"))
		if err == nil && cfg.UI.URL != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %q and %v, want %q", keys, cfg.UI.URL, err, want)
		}
	}
}
