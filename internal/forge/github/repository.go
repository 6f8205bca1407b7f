package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	rest "github.com/google/go-github/v93/github"
	"github.com/shurcooL/githubv4"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// A Repository implements [forge.Repository]. It is safe for concurrent use, except for two posts with the same marker.
type Repository struct {
	// WorkflowRun is the id of the run of GitHub Actions that drover is a job of, if any.
	WorkflowRun string

	place   forge.Place
	server  *wire.Server
	rest    *rest.Client
	graphql *githubv4.Client

	viewer atomic.Pointer[viewer]

	mu       sync.Mutex
	refusals map[string]refusal
}

// New returns a client for a repository. It sends nothing yet.
func New(place forge.Place, token string, options forge.Options) (*Repository, error) {
	api, err := parseAPI(place.APIURL)
	if err != nil {
		return nil, err
	}
	options.FirstDelay = cmp.Or(options.FirstDelay, time.Second)
	r := &Repository{place: place, refusals: map[string]refusal{}}
	r.server = &wire.Server{
		Name: "GitHub", API: api, Token: token, Options: options,
		Classify: func(request *http.Request, response *http.Response, body []byte) *wire.Failure {
			isGraphQL := request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/graphql")
			return classify(response, body, isGraphQL, time.Now())
		},
		NextSteps: map[wire.Kind]string{
			wire.Unauthorized: "set " + tokenVariables(isHosted(api.Host))[0] + " to a valid token, or run `gh auth login`",
			wire.Forbidden:    "use a token that may read the repository's checks and write to its issues and pull requests",
		},
	}
	base, web := api.String(), r.server.NewClient()
	r.graphql = githubv4.NewEnterpriseClient(strings.TrimSuffix(base, "/v3")+"/graphql", web)
	r.rest, err = rest.NewClient(rest.WithHTTPClient(web), rest.WithURLs(&base, &base), rest.WithDisableRateLimitCheck())
	return r, err
}

// Token implements [forge.Repository].
func (r *Repository) Token() string { return r.server.Token }

// About implements [forge.Repository].
func (r *Repository) About(ctx context.Context) (forge.About, error) {
	settings, err := r.settings(ctx)
	if err != nil {
		return forge.About{}, err
	}
	about := forge.About{DefaultBranch: settings.GetDefaultBranch(), CanPush: settings.GetPermissions().GetPush()}
	if about.CanPush {
		return about, nil
	}
	// Those permissions say nothing of an app's token. An app has no fork either, so a push is all that it can try.
	me, err := r.whoAmI(ctx)
	about.CanPush = me.isApp()
	return about, err
}

func (r *Repository) settings(ctx context.Context) (*rest.Repository, error) {
	return get(ctx, r, r.on("read"), func() (*rest.Repository, *rest.Response, error) {
		return r.rest.Repositories.Get(ctx, r.place.Owner, r.place.Name)
	})
}

// on completes a verb with the repository's name, and onNumber with that of an issue or a pull request.
func (r *Repository) on(doing string) string { return doing + " " + r.place.Owner + "/" + r.place.Name }

func (r *Repository) onNumber(doing string, number int) string {
	return fmt.Sprintf("%s#%d", r.on(doing), number)
}
