// Package github reads a pull request, and posts reviews and replies on it. Any call may be repeated, even after a
// crash, and posts at most once. It cannot merge.
package github

import (
	"cmp"
	"net/http"
	"strings"
	"sync"
	"time"

	rest "github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"
)

// pageSize is the most that GitHub gives at once. The tags of the GraphQL queries repeat it.
const pageSize = 100

// Options tune how a [Client] waits.
type Options struct {
	// FirstDelay is the pause after a first failure, and the others are multiples of it. It is a second by default.
	FirstDelay time.Duration
	// OnWait, if set, is called before each pause, and with a zero time if a wait ends sooner.
	OnWait func(until time.Time, why string)
	// WorkflowRun is what [WorkflowRun] gives.
	WorkflowRun string
}

// A Client works on one pull request. It is safe for concurrent use, except for two posts with the same marker.
type Client struct {
	place   Place
	token   string
	number  int
	options Options

	rest    *rest.Client
	graphql *githubv4.Client
	// unusable is what every call returns if the place is not one that Locate would give.
	unusable error

	mu      sync.Mutex
	writers map[string]bool
}

// New returns a client for a pull request. It sends nothing yet.
func New(place Place, token string, number int, options Options) *Client {
	options.FirstDelay = cmp.Or(options.FirstDelay, time.Second)
	c := &Client{place: place, token: token, number: number, options: options, writers: map[string]bool{}}
	c.unusable = c.connect()
	return c
}

// Token returns what it signs in with, so that its caller can keep that out of a post.
func (c *Client) Token() string { return c.token }

func (c *Client) connect() error {
	api, err := parseAPI(c.place.APIURL)
	if err != nil {
		return err
	}
	base := api.String()
	web := &http.Client{Transport: &transport{api: api, token: c.token}, CheckRedirect: checkRedirect}
	c.graphql = githubv4.NewEnterpriseClient(strings.TrimSuffix(base, "/v3")+"/graphql", web)
	c.rest, err = rest.NewClient(rest.WithHTTPClient(web), rest.WithURLs(&base, &base), rest.WithDisableRateLimitCheck())
	return err
}
