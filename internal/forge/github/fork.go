package github

import (
	"context"
	"errors"

	rest "github.com/google/go-github/v93/github"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
)

// Fork implements [forge.Repository]. Asked for a second fork, GitHub gives the first, whatever that is called now.
func (r *Repository) Fork(ctx context.Context) (forge.Place, error) {
	made, err := get(ctx, r, r.on("fork"), func() (*rest.Repository, *rest.Response, error) {
		made, response, err := r.rest.Repositories.CreateFork(ctx, r.place.Owner, r.place.Name, rest.CreateForkRequest{})
		if _, accepted := errors.AsType[*rest.AcceptedError](err); accepted {
			err = nil
		}
		if err == nil && wire.SplitRepo(made.GetFullName()) == (wire.Repo{}) {
			err = errGap
		}
		return made, response, advise(err, wire.Forbidden, "get write access to it, or use a token that may fork it")
	})
	if err != nil {
		return forge.Place{}, err
	}
	fork, named := r.place, wire.SplitRepo(made.GetFullName())
	fork.Owner, fork.Name, fork.WebURL = named.Owner, named.Name, r.place.Site()+"/"+made.GetFullName()

	// The repository exists before its branches do.
	err = r.server.Retry(ctx, "use the fork "+made.GetFullName(), func() error {
		_, _, err := r.rest.Repositories.GetBranch(ctx, fork.Owner, fork.Name, made.GetDefaultBranch(), 0)
		if wire.IsKind(err, wire.Missing) {
			return &wire.Failure{Kind: wire.Transient, Cause: "the fork is still being made", Next: "try again in a few minutes"}
		}
		return err
	})
	return fork, err
}
