package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// place settles a message's session, agent and folder. For a session that does
// not exist yet, it also looks whether the agent could start, so that a person
// who is about to leave hears of it now. before is the session of the message
// that it comes after, if any.
func (e *Engine) place(ctx context.Context, cfg config.Config, sub *submission, before session.State) error {
	request, message := sub.request, &sub.message
	if request.Session == "" {
		message.Session = SessionName(message.Title)
	} else if at, err := e.placeOf(ctx, request.Session); err == nil {
		message.Agent, message.Dir = at.agent, at.dir
		if at.host == e.table.host || at.host == "" {
			sub.branch = gate.Branch(at.dir)
			if err := e.checkLaterPush(ctx, sub); err != nil {
				return err
			}
		}
		return e.unlessLiveOn(ctx, at.host)
	} else if !errors.Is(err, store.ErrNotFound) {
		return problem.Store(err)
	}

	env := e.callerEnv(request.Caller)
	if tree := before.Worktree; tree != nil && tree.Repo != "" && request.Dir == "" {
		request.Repo = cmp.Or(request.Repo, tree.Repo)
	}
	if request.Repo != "" {
		return e.placeInClone(ctx, cfg, sub, request.Repo, before.Worktree, env)
	}
	return e.placeInFolder(ctx, cfg, sub, before, env)
}

func (e *Engine) placeInClone(ctx context.Context, cfg config.Config, sub *submission, repo string, before *drover.Worktree, env []string) error {
	ref := sub.request.Ref
	if before == nil || before.Repo != repo {
		ref = cmp.Or(ref, "HEAD")
	}
	sub.worktree = new(worktree.PlanClone(e.opts.Home, repo, ref))
	sub.message.Dir, sub.request.Repo = sub.worktree.From, repo
	if err := problem.WithRepo(sub.request); err != nil {
		return err
	}
	return e.chooseAgent(ctx, cfg, sub, e.opts.Home.Dir, env)
}

func (e *Engine) placeInFolder(ctx context.Context, cfg config.Config, sub *submission, before session.State, env []string) error {
	request, message, tree := sub.request, &sub.message, before.Worktree
	dir := cmp.Or(request.Dir, request.Caller.Dir)
	// Only the host that has that worktree can tell whether this is in the same repository.
	beside := tree != nil && tree.Repo == ""
	if beside {
		if err := e.Cluster.OnlyOn(ctx, before.Host); err != nil {
			return err
		}
	}
	// Its base is where the work before it ends, unless that is in another repository.
	follows := request.After != "" && (tree == nil || beside && worktree.Follows(ctx, *tree, dir, env, e.sandbox(request.Sandbox)))
	if follows && tree != nil {
		dir, request.Worktree = cmp.Or(request.Dir, tree.From), true
	}
	if request.Push && !request.Worktree {
		return problem.NothingToPush()
	}
	if request.Worktree || request.Review {
		if err := e.withLabels(ctx, request.Labels, request.Agent); IsElsewhere(err) && beside {
			return problem.PredecessorLacksLabels(before.Host)
		} else if err != nil {
			return err
		}
	}
	if dir != "" {
		message.Dir = home.Resolve(dir)
	}
	switch err := e.chooseAgent(ctx, cfg, sub, message.Dir, env); {
	case err != nil || dir == "":
		return err
	case !request.Worktree:
		sub.branch = gate.Branch(message.Dir)
	case sub.startFault.Kind != drover.RejectedLaunchFolderMissing:
		return e.planWorktree(ctx, sub, env, follows, tree)
	default:
		sub.lacksRepo = true
	}
	return nil
}

// chooseAgent settles a new session's agent, and finds out whether that could start here.
func (e *Engine) chooseAgent(ctx context.Context, cfg config.Config, sub *submission, dir string, env []string) error {
	try := func(name string) {
		sub.message.Agent = name
		_, sub.startFault = e.opts.Adapters.Plan(cfg, name, dir, env)
	}
	if name := sub.request.Agent; name != "" {
		try(name)
	} else {
		try(launch.DefaultAgent(cfg, dir, env))
	}
	name, err := e.Cluster.chooseAgent(ctx, cfg, sub)
	if name != sub.message.Agent {
		try(name)
	}
	return err
}
