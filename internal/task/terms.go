package task

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// applyTerms gives a message the terms that it leaves out: its task's standing ones, or for a new session those of the settings.
func (s *Service) applyTerms(ctx context.Context, terms *engine.Terms) error {
	request := &terms.Request
	if err := s.checkOrder(ctx, *request); err != nil {
		return err
	}
	asked := request.Land
	// Work that a token sends lands only if the token may approve, or when a person says so.
	defer func() {
		if request.Land != "" && asked == "" && !mayApprove(ctx, request.Session) {
			request.Land = drover.LandManual
		}
	}()
	request.Worktree = request.Worktree || request.Base != "" || request.Land != "" || request.Strategy != "" || request.Delegate > 0
	if terms.Opens {
		return s.applySettings(ctx, terms)
	} else if !terms.InWorktree {
		return nil
	}
	state, err := s.Store.SessionAlone(ctx, request.Session)
	if err != nil {
		return problem.Store(err)
	}
	messages, err := s.Store.LatestMessages(ctx, state.Name, messagesObserved)
	stand(request, taskrules.TermsOf(messages))
	// A check that fails pauses the session, and asking for a fix is what the pause waits for.
	if i := slices.IndexFunc(messages, func(m *session.Message) bool { return m.ID == state.Pause.By }); i >= 0 && request.IfBusy == drover.IfBusyQueue {
		if m := messages[i]; m.Outcome == drover.OutcomeFailed && (m.Origin == drover.OriginLanding || m.Check != nil && !m.Check.Passed) {
			request.IfBusy = drover.IfBusyFollowUp
		}
	}
	return problem.Store(err)
}

// stand fills in terms.
func stand(request *drover.Request, standing drover.TaskTerms) {
	terms := taskrules.Amend(standing, *request)
	request.Verify, request.Review, request.Land, request.Strategy = terms.Verify, terms.Review, terms.Land, terms.Strategy
}

// applySettings reads .drover.toml from the commit at which the task starts, and so never from an agent's work.
func (s *Service) applySettings(ctx context.Context, terms *engine.Terms) error {
	request, cfg := &terms.Request, terms.Config
	dir := cmp.Or(request.Dir, request.Caller.Dir)
	follows := terms.Before != nil && terms.Before.Repo == ""
	if follows {
		dir = cmp.Or(request.Dir, terms.Before.From)
	}
	inClone := request.Repo != "" || terms.Before != nil && !follows && request.Dir == ""
	isTask := !request.NoWorktree && (request.Worktree || inClone || follows)
	// Most messages are no task, and are spared a run of git.
	if !inClone && dir != "" && (isTask || !request.NoWorktree && (cfg.Task.Worktree || hasRepoFile(dir))) {
		repo, err := git.Open(ctx, dir, terms.Env, confine.New(s.Home, cfg, request.Sandbox))
		if err != nil {
			return nil //nolint:nilerr // If it needs a repository, the engine says what is wrong.
		}
		if cfg, err = settingsFor(ctx, repo, dir, *request, terms.Head.Commit, cfg); err != nil {
			return err
		}
		if !isTask && cfg.Task.Worktree {
			isTask, request.Worktree = true, true
		}
		if isTask && cmp.Or(request.Land, cfg.Task.Land).ByPull() && mayApprove(ctx, request.Session) {
			env := request.Caller.Env
			if env == nil {
				env = s.Env
			}
			if err := s.checkForge(ctx, repo, env); err != nil {
				return err
			}
		}
	}
	if !isTask {
		return nil
	}
	if inClone && cfg.Task.Land == drover.LandMerge { // There it would push, which the setting does not ask for.
		cfg.Task.Land = drover.LandManual
	}
	stand(request, drover.TaskTerms{Verify: cfg.Task.Verify, Review: cfg.Task.Review, Land: cfg.Task.Land, Strategy: cfg.Task.Strategy})
	if request.Policy = cmp.Or(request.Policy, cfg.Task.Policy); !inClone && !follows {
		request.Base = cmp.Or(request.Base, cfg.Task.Base)
	}
	terms.TaskBudget, terms.Warning = cfg.Budgets.Task, strings.Join(cfg.Ignored, " ")
	if request.Delegate > 0 { // Subtasks spend only from the task's total, so that takes on the parent's other limits.
		terms.TaskBudget = budget.Tighter(budget.Merge(cfg.Budgets.Message, cfg.Budgets.Task), budget.Merge(cfg.Budgets.Session, request.SessionBudget))
	}
	return nil
}

// settingsFor returns the settings for work in a folder of a repository.
func settingsFor(ctx context.Context, repo *git.Repo, dir string, request drover.Request, head string, cfg config.Config) (config.Config, error) {
	cfg, err := trustedSettings(ctx, repo, request, head, cfg)
	if err != nil {
		return cfg, problem.Config(err)
	}
	// The settings' check is for the repository's root, and a session may work below that.
	if up, _ := filepath.Rel(home.Resolve(dir), repo.Root); cfg.Task.Verify != "" {
		cfg.Task.Verify = runIn(up, cfg.Task.Verify)
	}
	return cfg, nil
}

// trustedSettings reads those of a request's base. If an agent may have written that, or the sender may not
// name a check, it reads those that the person has checked out.
func trustedSettings(ctx context.Context, repo *git.Repo, request drover.Request, head string, cfg config.Config) (config.Config, error) {
	ref := cmp.Or(request.Base, head, "HEAD")
	if repo.Source() != repo || strings.Contains(ref, "drover/") || strings.Contains(ref, "drover-") || !mayApprove(ctx, request.Session) {
		repo, ref = repo.Source(), "HEAD"
	}
	commit, err := repo.Resolve(ctx, ref)
	if err != nil {
		return cfg, nil //nolint:nilerr // The engine says what is wrong with a base that is no commit.
	}
	return settingsAt(ctx, repo, commit, cfg)
}

// mayApprove reports whether the caller may do more for a session than send to it.
func mayApprove(ctx context.Context, name string) bool {
	caller := identity.From(ctx)
	return caller.Token == "" || caller.Reach(drover.ScopeApprove).Covers(name)
}

// runIn returns a shell command that runs another in a folder.
func runIn(dir, line string) string {
	if dir == "." || dir == "" {
		return line
	}
	return "cd '" + strings.ReplaceAll(dir, "'", `'\''`) + "' || exit; " + line
}

// hasRepoFile reports whether the work tree that a folder is in has settings.
func hasRepoFile(dir string) bool {
	root, found := git.FindRoot(dir)
	return found && !worktree.Missing(filepath.Join(root, config.RepoFile))
}

func settingsAt(ctx context.Context, repo *git.Repo, commit string, cfg config.Config) (config.Config, error) {
	data, err := repo.ReadFile(ctx, commit, config.RepoFile)
	if errors.Is(err, fs.ErrNotExist) || repo.IsClone() {
		return cfg, nil
	} else if err != nil {
		return cfg, err
	}
	return cfg.WithRepoFile(commit[:10]+":"+config.RepoFile, data)
}

// checkOrder refuses a message for a task if it would wait for a task that waits for that one.
func (s *Service) checkOrder(ctx context.Context, request drover.Request) error {
	if len(request.AfterTasks) == 0 || request.Session == "" {
		return nil
	}
	if err := s.ready(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	later := append(taskrules.BuiltOn(request.Session, slices.Collect(maps.Values(s.tasks))), request.Session)
	for _, name := range request.AfterTasks {
		if slices.Contains(later, name) {
			return problem.New(drover.ProblemInvalidRequest, "Task %s cannot come after %s, since that is a cycle; leave out --after.", request.Session, name)
		}
	}
	return nil
}

// prepare keeps a task's worktree from being removed while a message is on its way. It also keeps the
// sender's environment, if the task's terms may have drover act when the person is gone.
func (s *Service) prepare(ctx context.Context, draft engine.Draft) (*engine.Companion, error) {
	request := draft.Request
	if request.Land == "" && !draft.InWorktree {
		return nil, nil
	}
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	d, release := s.hold(draft.Session)
	d.worktree.RLock()
	done := func(bool) {
		d.worktree.RUnlock()
		release()
	}
	if request.Caller != nil && request.Land != "" && (request.Verify != "" || request.Review || request.Land != drover.LandManual) {
		if err := s.keepEnv(draft.Session, request.Caller); err != nil {
			done(false)
			return nil, err
		}
	}
	return &engine.Companion{Done: done}, nil
}

// awaitReady keeps a follower waiting until a task that it names is ready. One that names a message waits only
// if that asked a question, or left its review to the task.
func (s *Service) awaitReady(tx *engine.Tx, follower drover.Request, message *session.Message, view *drover.Message) error {
	unsettled := message.Question || message.Outcome == drover.OutcomeCompleted && message.SentWith().Review && message.Review == ""
	if !slices.Contains(follower.AfterTasks, message.Session) && (!unsettled || follower.Session == message.Session) {
		return nil
	}
	state, err := tx.Session(message.Session)
	if err != nil && !engine.IsElsewhere(err) {
		return err
	}
	task, changed := tx.Changes().Tasks[message.Session]
	if !changed {
		if task, err = tx.Store().Task(s.life, message.Session); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	if state.Busy() || task.Seen != state.LastMessage {
		task.State = drover.TaskWorking // Its record is behind.
	}
	view.Host = state.Host
	*view = taskrules.ForFollowers(task, *view, len(follower.Predecessors()) == 1)
	return nil
}
