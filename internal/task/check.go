package task

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/shellcmd"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// A command is a check, and the folder of the repository in which it runs.
type command struct{ line, dir string }

// A checker runs checks on commits, each in a fresh checkout of its own.
type checker struct {
	*Service
	repo    *git.Repo
	session string
	env     []string
	sandbox confine.Sandbox
}

func (s *Service) newChecker(ctx context.Context, task taskrules.State, state session.State) (*checker, error) {
	env, sandbox := s.tools(state)
	repo, err := git.Open(ctx, state.Worktree.From, env, sandbox)
	return &checker{s, repo, state.Name, append(slices.Clip(env), variablesOf(task)...), sandbox}, err
}

func commandsOf(task taskrules.State, state session.State) []command {
	if task.Terms.Verify == "" {
		return nil
	}
	return []command{commandIn(state, task.Terms.Verify)}
}

func commandIn(state session.State, line string) command {
	dir, _ := filepath.Rel(state.Worktree.Path, state.Dir) // The one is inside the other.
	return command{line, dir}
}

// run returns the first of some commands that fails on a commit, or nil if all pass. A commit on which
// the set-up fails has failed too.
func (c *checker) run(ctx context.Context, commit string, commands []command) (*taskrules.Failure, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	path := filepath.Join(c.Home.Checks(), strings.ToLower(rand.Text()[:10]))
	if err := cmp.Or(os.MkdirAll(c.Home.Checks(), 0o700), os.Symlink(c.repo.Source().Root, path+sourceLink)); err != nil {
		return nil, err
	}
	defer os.Remove(path + sourceLink)
	checkout, remove, err := worktree.Scratch(ctx, c.repo, path, commit, worktree.Preparer{
		Session: c.session, Env: c.env, Sandbox: c.sandbox, Tracker: c.Tracker,
	})
	if errors.Is(err, worktree.ErrSetup) && ctx.Err() == nil {
		return &taskrules.Failure{Command: commands[0].line, Check: drover.Check{Ending: gitLine(c.env, err)}}, nil
	} else if err != nil {
		return nil, err
	}
	defer remove()
	for _, command := range commands {
		dir := filepath.Join(checkout.Root, command.dir)
		if worktree.Missing(dir) {
			return &taskrules.Failure{Command: command.line, Check: drover.Check{Ending: "its folder " + command.dir + " is missing"}}, nil
		}
		result, err := shellcmd.Command{
			Line: command.line, Dir: dir, Env: c.env, Session: c.session, Tracker: c.Tracker, Limit: c.sandbox.Config().VerifyTimeout,
			Sandbox: c.sandbox, Place: confine.Place{Dir: checkout.Root, From: checkout.Source().Root},
		}.Run(ctx)
		if err != nil {
			return nil, err
		} else if !result.Passed {
			return &taskrules.Failure{Command: command.line, Check: drover.Check{Ending: result.Ending, Output: result.Output}}, nil
		}
	}
	return nil, nil
}

// sourceLink ends the name of a link beside a check's checkout, which leads to its repository. It is there
// before the checkout and after it, since a crash can leave refs in the repository and no folder.
const sourceLink = ".source"

// sweep removes what an earlier daemon's checks and merges have left, here and in their repositories.
func (s *Service) sweep(ctx context.Context) error {
	err := git.SweepScratch(s.Home)
	for _, entry := range s.remains {
		path := filepath.Join(s.Home.Checks(), entry.Name())
		if source, notLink := os.Readlink(path); notLink == nil {
			err = errors.Join(err, s.removeCheckout(ctx, strings.TrimSuffix(path, sourceLink), source))
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

func (s *Service) removeCheckout(ctx context.Context, path, source string) error {
	env, sandbox := s.tools(session.State{})
	checkout, err := git.OpenCheckout(ctx, path, source, env, sandbox)
	if err != nil {
		return err
	}
	return checkout.Remove(ctx)
}

// onBase says whether a command passes on a commit, or returns nil if that cannot be found out. However
// many tasks ask, the command runs once.
func (c *checker) onBase(ctx context.Context, commit string, check command) *drover.BaseCheck {
	passed, err := c.results.get(ctx, resultKey{"base", c.repo.Root, commit, check.line, check.dir}, func() (bool, error) {
		failure, err := c.run(ctx, commit, []command{check})
		return failure == nil, err
	})
	if err != nil {
		return nil
	}
	return &drover.BaseCheck{Commit: commit, Passed: passed}
}

// checkOnBase is for a message's check that has failed.
func (s *Service) checkOnBase(ctx context.Context, state session.State, line string) *drover.BaseCheck {
	if state.Worktree == nil || state.Worktree.Base == "" {
		return nil
	}
	base := state.Worktree.Base
	if merge := state.Front().Merge; merge != nil {
		base = merge.Commit
	}
	task, _ := s.current(ctx, state.Name) // Without it, the check only lacks its ports.
	c, err := s.newChecker(ctx, task, state)
	if err != nil {
		return nil
	}
	return c.onBase(ctx, base, commandIn(state, line))
}

// resultsKept bounds a resultCache.
const resultsKept = 4096

// A resultCache remembers answers about commits, which never change. Callers who ask at once share one.
type resultCache struct {
	mu      sync.Mutex
	results map[resultKey]*result
}

type resultKey [5]string

type result struct {
	// lock is held while the answer is worked out.
	lock       chan struct{}
	known, yes bool
}

func (c *resultCache) get(ctx context.Context, key resultKey, find func() (bool, error)) (yes bool, err error) {
	c.mu.Lock()
	if c.results == nil || len(c.results) > resultsKept {
		c.results = map[resultKey]*result{}
	}
	r := cmp.Or(c.results[key], &result{lock: make(chan struct{}, 1)})
	c.results[key] = r
	c.mu.Unlock()

	select {
	case r.lock <- struct{}{}:
		defer func() { <-r.lock }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	if !r.known {
		r.yes, err = find()
		r.known = err == nil
	}
	return r.yes, err
}
