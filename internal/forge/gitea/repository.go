package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// A repository implements [forge.Repository]. Two posts with the same marker must not be under way at once.
type repository struct {
	forge.Place
	server *wire.Server
	web    *http.Client

	mu    sync.Mutex
	login string
	// doubts has the pull requests that Gitea last called not mergeable.
	doubts map[int64]doubt
}

func newRepository(place forge.Place, tokenEnv, token string, options forge.Options) (*repository, error) {
	api, err := url.Parse(place.APIURL)
	if err != nil {
		return nil, err
	}
	options.FirstDelay = cmp.Or(options.FirstDelay, time.Second)
	server := &wire.Server{
		Name: "Gitea", API: api, Token: token, Options: options, Classify: classify,
		NextSteps: map[wire.Kind]string{
			wire.Unauthorized: "set " + tokenEnv + " to a valid token",
			wire.Forbidden:    "use a token with the scopes write:repository, write:issue, read:user and read:organization, of a user who may do that",
			wire.Misdirected:  "check the url under [forges] in config.toml",
		},
	}
	return &repository{Place: place, server: server, web: server.NewClient(), doubts: map[int64]doubt{}}, nil
}

func (r *repository) Token() string { return r.server.Token }

func (r *repository) Pull(number int) forge.Client { return &client{r, int64(number)} }

func (r *repository) fullName() string { return r.Owner + "/" + r.Name }

// nameOf is an issue or a pull request as an error names it.
func (r *repository) nameOf(number int64) string { return fmt.Sprintf("%s#%d", r.fullName(), number) }

func (r *repository) About(ctx context.Context) (forge.About, error) {
	settings, err := r.settings(ctx)
	if err != nil {
		return forge.About{}, err
	}
	return forge.About{DefaultBranch: settings.DefaultBranch, CanPush: settings.Permissions != nil && settings.Permissions.Push}, nil
}

func (r *repository) settings(ctx context.Context) (*sdk.Repository, error) {
	return read(ctx, r, r.fullName(), func(api *sdk.Client) (*sdk.Repository, *sdk.Response, error) { return api.GetRepo(r.Owner, r.Name) })
}

// me returns the login of the token's user.
func (r *repository) me(ctx context.Context) (string, error) {
	r.mu.Lock()
	login := r.login
	r.mu.Unlock()
	if login != "" {
		return login, nil
	}
	user, err := read(ctx, r, "whose the token is", (*sdk.Client).GetMyUserInfo)
	if err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.login = user.UserName
	return r.login, nil
}

func (r *repository) Fork(ctx context.Context) (forge.Place, error) {
	me, err := r.me(ctx)
	if err != nil {
		return forge.Place{}, err
	}
	var fork *sdk.Repository
	exists := func() (bool, error) {
		forks, err := list(ctx, r, "the forks of "+r.fullName(), func(f *sdk.Repository) int64 { return f.ID },
			func(api *sdk.Client, page sdk.ListOptions) ([]*sdk.Repository, *sdk.Response, error) {
				return api.ListForks(r.Owner, r.Name, sdk.ListForksOptions{ListOptions: page})
			})
		for _, found := range forks {
			if strings.EqualFold(loginOf(found.Owner), me) {
				fork = found
			}
		}
		return fork != nil, err
	}
	// The user may have another repository of the same name.
	for _, name := range []string{r.Name, r.Owner + "-" + r.Name} {
		err = r.server.WriteOnce(ctx, "fork "+r.fullName(), exists, func() error {
			made, _, err := r.api(ctx).CreateFork(r.Owner, r.Name, sdk.CreateForkOption{Name: &name})
			if err == nil {
				fork = made
			}
			return err
		})
		if !wire.IsKind(err, wire.Refused) {
			break
		}
	}
	if err != nil {
		return forge.Place{}, err
	}
	return placeOf(r.Site(), me, fork.Name), nil
}
