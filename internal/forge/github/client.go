// Package github reads a pull request, and posts reviews and replies on it. Any call may be repeated, even after a
// crash, and posts at most once. It cannot merge.
package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	rest "github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/git"
)

// pageSize is the most that GitHub gives at once. The tags of the GraphQL queries repeat it.
const pageSize = 100

// Forge is GitHub, or a GitHub Enterprise server.
type Forge struct{}

// Name implements [forge.Forge].
func (Forge) Name() string { return "github" }

// TokenVariables implements [forge.Forge].
func (Forge) TokenVariables() []string { return append(tokenVariables(true), tokenVariables(false)...) }

// Locate implements [forge.Forge].
func (Forge) Locate(ctx context.Context, routes []git.Route, cfg config.Config, env []string) (forge.Place, string, error) {
	return Locate(ctx, routes, cfg.GitHub.APIURL, env)
}

// Open implements [forge.Forge].
func (Forge) Open(ctx context.Context, place forge.Place, _ config.Config, env []string, options forge.Options) (forge.Repository, error) {
	token, err := Token(ctx, place, env)
	if err != nil {
		return nil, err
	}
	return &repo{pull: func(number int) *Client {
		c := New(place, token, number, options)
		c.WorkflowRun = wire.Getenv(env, "GITHUB_RUN_ID")
		return c
	}}, nil
}

type repo struct {
	forge.Repository
	pull func(int) *Client
}

func (r *repo) Pull(number int) forge.Client { return r.pull(number) }
func (r *repo) Token() string                { return r.pull(0).token }

// A Client works on one pull request. It is safe for concurrent use, except for two posts with the same marker.
type Client struct {
	forge.Client
	// WorkflowRun is the id of the run of GitHub Actions that drover is a job of, if any.
	WorkflowRun string

	place   forge.Place
	token   string
	number  int
	options forge.Options

	server  *wire.Server
	rest    *rest.Client
	graphql *githubv4.Client
	// unusable is what every call returns if the place is not one that Locate would give.
	unusable error

	mu      sync.Mutex
	writers map[string]bool
}

// New returns a client for a pull request. It sends nothing yet.
func New(place forge.Place, token string, number int, options forge.Options) *Client {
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
	c.server = &wire.Server{
		Name: "GitHub", API: api, Token: c.token, Options: c.options,
		Classify: func(request *http.Request, response *http.Response, body []byte) *wire.Failure {
			return classify(response, body, request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/graphql"), time.Now())
		},
		NextSteps: map[wire.Kind]string{
			wire.Unauthorized: "set " + tokenVariables(isHosted(api.Host))[0] + " to a valid token, or run `gh auth login`",
			wire.Forbidden:    "use a token that may read the repository's checks and write to its pull requests",
		},
	}
	web := c.server.NewClient()
	c.graphql = githubv4.NewEnterpriseClient(strings.TrimSuffix(base, "/v3")+"/graphql", web)
	c.rest, err = rest.NewClient(rest.WithHTTPClient(web), rest.WithURLs(&base, &base), rest.WithDisableRateLimitCheck())
	return err
}

// retry takes a verb that the pull request's name can follow.
func (c *Client) retry(ctx context.Context, doing string, try func() error) error {
	return c.writeOnce(ctx, doing, func() (bool, error) { return false, nil }, try)
}

func (c *Client) writeOnce(ctx context.Context, doing string, done func() (bool, error), write func() error) error {
	if c.unusable != nil {
		return c.unusable
	}
	return c.server.WriteOnce(ctx, fmt.Sprintf("%s %s/%s#%d", doing, c.place.Owner, c.place.Name, c.number), done, write)
}
