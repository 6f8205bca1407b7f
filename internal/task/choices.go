package task

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// remotesLast is how long it is remembered where a repository can send work.
const remotesLast = 30 * time.Second

// Choices are the requests that could work for a task now.
type Choices struct {
	taskrules.Choices
	// Push is set if a landing can be pushed too.
	Push bool
}

// Choices finds them for a caller who brings no environment.
func (s *Service) Choices(ctx context.Context, name string) (Choices, error) {
	state, err := s.current(ctx, name)
	if err != nil || state.Host != s.Engine.Cluster.Host() {
		return Choices{}, problem.Store(err)
	}
	choices := Choices{Choices: taskrules.ChoicesOf(state, s.Engine.Now())}
	if !choices.Land && !choices.Propose && !choices.Undo {
		return choices, nil
	}
	env := s.forgeEnv(name)
	can := func(what string, try func(*git.Repo) error) bool {
		key := resultKey{what, state.Repo, taskrules.Digest(env), time.Now().Truncate(remotesLast).String()}
		works, _ := s.results.get(ctx, key, func() (bool, error) {
			repo, err := s.openRepo(ctx, state)
			return err == nil && try(repo) == nil, ctx.Err()
		})
		return works
	}
	choices.Push = can("push", func(repo *git.Repo) error { _, err := repo.PushRemote(ctx); return err })
	choices.Propose = choices.Propose && (state.Pull != nil || can("propose", func(repo *git.Repo) error { return s.checkForge(ctx, repo, env) }))
	return choices, nil
}

// Defaults are the terms that a new task in a repository gets, unless it is sent with others.
type Defaults struct {
	config.Task
	Root   string
	Budget drover.Budget
	// HasForge is set if it could have a pull request.
	HasForge bool
}

// Defaults reads them for the repository that a folder is in.
func (s *Service) Defaults(ctx context.Context, dir string) (Defaults, error) {
	cfg := s.Settings()
	repo, err := git.Open(ctx, dir, cfg.WithoutSecrets(s.Env), confine.New(s.Home, cfg, ""))
	if err != nil {
		return Defaults{}, problem.Invalid(err)
	}
	if cfg, err = trustedSettings(ctx, repo, drover.Request{}, "", cfg); err != nil {
		return Defaults{}, problem.Config(err)
	}
	return Defaults{Task: cfg.Task, Root: repo.Root, Budget: cfg.Budgets.Task, HasForge: s.checkForge(ctx, repo, s.Env) == nil}, nil
}
