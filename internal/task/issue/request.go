package issue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	maxNumbers  = 100
	labelLength = 255
)

// Check says why a request could take no issue as things are. It takes none.
func (s *Service) Check(ctx context.Context, request drover.IssuesRequest) error {
	t, err := s.newTaking(ctx, request, "")
	if err == nil {
		_, err = t.client.Issues(ctx, request.Label)
	}
	return s.worded(err, request)
}

// newTaking checks a request, and finds its repository and the token for that.
func (s *Service) newTaking(ctx context.Context, request drover.IssuesRequest, schedule string) (*taking, error) {
	if err := checkRequest(request); err != nil {
		return nil, err
	}
	select {
	case <-s.loaded:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	cfg, err := s.Config.Load()
	if err != nil {
		return nil, problem.Config(err)
	}
	caller := cmp.Or(request.Request.Caller, &drover.Caller{})
	request.Request.Dir, request.Request.Caller = home.Resolve(cmp.Or(request.Request.Dir, caller.Dir)), nil
	repo, err := s.openRepo(ctx, request.Request.Dir, caller.Env, request.Request.Sandbox)
	if err != nil {
		return nil, problem.Invalid(err)
	}
	routes, err := repo.Routes(ctx)
	if err != nil {
		return nil, problem.Invalid(err)
	}
	place, remote, err := forges.Locate(ctx, routes, cfg, s.orDaemons(caller.Env))
	if err != nil {
		return nil, problem.Invalid(err)
	}
	if request.Repository != "" && !strings.EqualFold(request.Repository, place.WebURL) {
		return nil, problem.Invalid(fmt.Errorf("the issue is in %.200q, and this checkout belongs to %s; send it from a checkout of its own repository", request.Repository, place.WebURL))
	}
	t := &taking{tracker: s.tracker(place), request: request, schedule: schedule, remote: remote, env: caller.Env}
	t.client, err = t.tracker.client(ctx, t.env)
	return t, problem.Invalid(err)
}

func checkRequest(request drover.IssuesRequest) error {
	refuse := func(clause string) error { return problem.Invalid(errors.New(clause)) }
	terms := request.Request
	terms.Caller = cmp.Or(terms.Caller, &drover.Caller{})
	switch {
	case (request.Label == "") == (len(request.Numbers) == 0):
		return refuse("name issues with --issue, or a label with --issues, and not both")
	case request.Label != text.Line(request.Label, labelLength):
		return refuse("that is not the name of a label; check --issues")
	case slices.ContainsFunc(request.Numbers, func(number int) bool { return number < 1 }):
		return refuse("the numbers of issues begin at 1; check --issue")
	case len(request.Numbers) > maxNumbers:
		return refuse(fmt.Sprintf("at most %d issues can be named at once; label them, and use --issues", maxNumbers))
	case terms.ID != "" || terms.Session != "" || terms.Issue != 0:
		return refuse("each issue becomes a new task, which drover names; leave out -s and --id")
	case terms.NoWorktree || terms.Repo != "":
		return refuse("an issue's task has a worktree of the checkout that it is sent from; leave out --worktree=false and --repo")
	case terms.Dir == "" && terms.Caller.Dir == "":
		return problem.NoFolder()
	}
	terms.ID, terms.IfBusy = drover.NewMessageID(), cmp.Or(terms.IfBusy, drover.IfBusyQueue)
	return problem.WithRequest(terms)
}

func (s *Service) openRepo(ctx context.Context, dir string, env []string, sandbox drover.Sandbox) (*git.Repo, error) {
	cfg := s.Settings()
	return git.Open(ctx, dir, cfg.WithoutSecrets(s.orDaemons(env)), confine.New(s.Home, cfg, sandbox))
}

// worded makes the error of a forge or of git an answer to a request.
func (s *Service) worded(err error, request drover.IssuesRequest) error {
	if _, is := errors.AsType[*drover.Problem](err); is || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return problem.Conflict(errors.New(s.line(err, cmp.Or(request.Request.Caller, &drover.Caller{}).Env)))
}

// line makes what a forge or git may have worded fit to show.
func (s *Service) line(err error, env []string) string {
	const detailLength = 500
	return text.Line(text.Masker(s.Secrets(env)).Replace(err.Error()), detailLength)
}
