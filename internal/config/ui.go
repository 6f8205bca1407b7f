package config

import (
	"net/url"
	"strings"

	"github.com/drover-sh/drover/internal/sys/loopback"
)

// UI is where the web page is served, which is always on loopback.
type UI struct {
	// Port is 0 for one that drover picks and then keeps to.
	Port int
	// URL is the origin of a proxy or a tunnel that leads to the page.
	URL string
}

func (u *UI) keys() table {
	return table{"port": integer(&u.Port, 1, 65535), "url": origin(&u.URL)}
}

func (u *UI) settle(e entry) error {
	if proxied, ok := e.child("url"); ok && u.Port == 0 {
		return proxied.errorf("%s needs a fixed port for the proxy to reach; add port = 7421", proxied)
	}
	return nil
}

// origin keeps a URL as a browser would send it in the header Origin.
func origin(into *string) value {
	return func(e entry) error {
		s, _ := e.value.(string)
		u, err := url.Parse(strings.ToLower(s))
		switch {
		case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
			return e.errorf(`%s must be a URL, such as "https://laptop.example.net"`, e)
		case u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
			return e.errorf("%s takes only a scheme, a host and a port; give the page a host or a port of its own", e)
		case u.Scheme == "http" && !loopback.Host(u.Hostname()):
			return e.errorf("%s would show the page's token to the network; use https", e)
		}
		usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
		*into = u.Scheme + "://" + strings.TrimSuffix(u.Host, usualPort)
		return nil
	}
}
