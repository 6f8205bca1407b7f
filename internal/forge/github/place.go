package github

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/drover-sh/drover/internal/sys/loopback"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	publicHost = "github.com"
	publicAPI  = "https://api.github.com"
	// enterprisePath is where an Enterprise server keeps its REST API.
	enterprisePath = "/api/v3"
)

// parseAPI takes the address of an API, or of its server alone.
func parseAPI(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	api, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || api.Hostname() == "" || api.User != nil || api.RawQuery != "" || api.Fragment != "" {
		return nil, errors.New("the address of GitHub's API is not a plain URL: write it like https://HOST/api/v3")
	}
	if api.Scheme != "https" && (api.Scheme != "http" || !loopback.Host(api.Hostname())) {
		return nil, fmt.Errorf("the token would reach %s unencrypted: give GitHub's API an https address", text.Line(api.Host, 100))
	}
	api.Host = strings.ToLower(api.Host)
	switch {
	case isHosted(api.Host):
		api.Host, api.Path = "api."+strings.TrimPrefix(api.Host, "api."), ""
	case api.Path == "" && !strings.HasPrefix(api.Host, "api."):
		api.Path = enterprisePath
	}
	return api, nil
}

// isHosted reports whether GitHub runs a server itself, and so has its API on a subdomain.
func isHosted(host string) bool {
	return strings.TrimPrefix(host, "api.") == publicHost || strings.HasSuffix(host, ".ghe.com")
}

// siteOf returns where an API's repositories are browsed and cloned.
func siteOf(api *url.URL) *url.URL {
	site := &url.URL{Scheme: api.Scheme, Host: api.Host}
	if api.Path == "" {
		site.Host = strings.TrimPrefix(site.Host, "api.")
	}
	return site
}
