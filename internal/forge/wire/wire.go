// Package wire has what the clients of all forges share: signed and conditional requests, their failures and retries,
// the form of a post, and the reading of git remotes.
package wire

import (
	"net/http"
	"net/url"

	"github.com/drover-sh/drover/internal/forge"
)

// A Server is one forge's API, as one token sees it.
type Server struct {
	// Name is what a person calls it, such as GitHub.
	Name string
	// API is the only scheme and host that the Token goes to.
	API   *url.URL
	Token string
	// Classify returns nil for a whole answer or a redirect. [FailureOf] reads what all servers say alike.
	Classify func(request *http.Request, response *http.Response, body []byte) *Failure
	// NextSteps says what a person can do about the kinds of failure for which it knows better than the general advice.
	NextSteps map[Kind]string
	Options   forge.Options
}

// NewClient returns a client whose errors wrap a [Failure]. It asks for every answer again, but conditionally where
// the last one had an ETag, so it is meant to be kept.
func (s *Server) NewClient() *http.Client {
	return &http.Client{Transport: &transport{server: s, cache: newCache(maxCachedBytes)}, CheckRedirect: checkRedirect}
}
