package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// planWorktree plans the worktree of a session that the message would open.
func (e *Engine) planWorktree(ctx context.Context, sub *submission, env []string, follows bool, before *drover.Worktree) error {
	base := sub.request.Base
	plan, err := worktree.NewPlan(ctx, e.opts.Home, sub.message.Session, sub.message.Dir, cmp.Or(base, sub.Head.Commit), env, e.sandbox(sub.request.Sandbox))
	if err != nil {
		return problem.Invalid(fmt.Errorf("no worktree can be made: %w", err))
	}
	if err := e.checkPush(ctx, sub, plan.From); err != nil {
		return err
	}
	if base == "" && sub.Head != (Head{}) {
		plan.Onto, plan.Behind, plan.LeavesWork = sub.Head.Branch, 0, false
	}
	var warnings []string
	switch follows = follows && base == ""; {
	case follows && before == nil:
		warnings = append(warnings, fmt.Sprintf("The worktree will start from HEAD, without what %s leaves uncommitted; "+
			"to build on its work, send it with --worktree too.", sub.request.After))
	case !follows && plan.LeavesWork:
		warnings = append(warnings, fmt.Sprintf("The worktree starts from %s, without the uncommitted changes in %s.", cmp.Or(base, "HEAD"), sub.message.Dir))
	}
	if follows && before != nil {
		plan.Onto = cmp.Or(before.Onto, plan.Onto)
	} else if plan.Behind > 0 {
		warnings = append(warnings, fmt.Sprintf("The worktree starts from %s, which lacks %s of %s; to build on the latest work, pull first or use --base %[3]s.",
			plan.Onto, words.Count(plan.Behind, "commit"), plan.Upstream))
	}
	if len(plan.Lacks) > 0 {
		warnings = append(warnings, fmt.Sprintf("The worktree will lack your %s; to copy or install what the work needs, set setup under [worktree] in .drover.toml.",
			strings.Join(plan.Lacks, ", ")))
	}
	if follows {
		plan.Base = ""
	}
	sub.worktree, sub.message.Warning = &plan, strings.Join(warnings, " ")
	return nil
}

// checkPush refuses --push for a worktree of a repository that has no remote for it.
func (e *Engine) checkPush(ctx context.Context, sub *submission, from string) error {
	if !sub.request.Push {
		return nil
	}
	if err := worktree.CheckPush(ctx, from, e.callerEnv(sub.request.Caller), e.sandbox(sub.request.Sandbox)); err != nil {
		return problem.Invalid(fmt.Errorf("the branch could not be pushed: %w, or leave out --push", err))
	}
	return nil
}

// checkLaterPush is checkPush for a session that exists.
func (e *Engine) checkLaterPush(ctx context.Context, sub *submission) error {
	if !sub.request.Push {
		return nil
	}
	state, err := e.opts.Store.SessionAlone(ctx, sub.request.Session)
	if err != nil {
		return problem.Session(sub.request.Session, err)
	}
	if tree := state.Worktree; tree != nil && tree.Repo == "" {
		return e.checkPush(ctx, sub, tree.From)
	}
	return nil
}

// setUpWorktree holds the turn's slot, so that ten sessions do not install at once. It gives the slot up
// only while it waits for a remote.
func (e *Engine) setUpWorktree(ctx context.Context, state session.State, env []string) error {
	if state.Worktree == nil {
		return nil
	}
	last, err := e.opts.Store.LastBranch(ctx, state.Name, state.Worktree.Branch)
	if err != nil {
		return problem.Store(err)
	}
	return worktree.Setup{
		Tree: *state.Worktree, Bases: state.Bases, Dir: state.Dir, Last: last.Head,
		Based: func(commit, branch string) { e.tell(ctx, state.Name, session.Based{Commit: commit, Branch: branch}) },
		Preparer: worktree.Preparer{
			Session: state.Name, Env: env, Sandbox: e.sandbox(state.Sandbox), Tracker: e.opts.Tracker,
			Starting: func(command string) {
				e.tell(ctx, state.Name, session.SettingUp{Command: text.Line(command, detailLength)})
			},
			Note: func(note string) { e.tell(ctx, state.Name, session.Noted{Text: gitLine(env, note)}) },
		},
	}.Run(e.watchRemotes(ctx, ctx, state.Name, env))
}

// removeWorktree removes a closed session's worktree. If it cannot, every later close tries again.
func (e *Engine) removeWorktree(ctx context.Context, name string) error {
	stored, err := e.opts.Store.Session(ctx, name)
	if err != nil {
		return problem.Session(name, err)
	}
	tree := stored.Worktree
	if tree == nil || tree.Removed || !e.table.owns(stored.State) {
		return nil
	}
	var tidied session.Tidied
	keep := worktree.KeptDir(e.opts.Home, name, stored.CreatedAt)
	if stored.Attached {
		tidied.Kept = keptSentence(*tree, name, "it is open in the agent's own interface")
	} else if err := worktree.Remove(git.Hurry(ctx), *tree, e.callerEnv(nil), e.sandbox(stored.Sandbox), keep); err != nil {
		tidied.Kept = keptSentence(*tree, name, text.Line(err.Error(), detailLength))
	} else if !worktree.Missing(keep) {
		tidied.Files = keep
	}
	return e.decide(ctx, func(b *batch) error { return b.stepNamed(name, tidied) })
}

func keptSentence(tree drover.Worktree, name, cause string) string {
	return fmt.Sprintf("The worktree %s is kept (%s); see to that, then use `drover close %s` again.", tree.Path, cause, name)
}

// sharedDirWarning warns if two sessions in one folder could undo each other's edits.
func (b *batch) sharedDirWarning(state session.State, sub *submission) string {
	mayWrite := func(state session.State, asked string) bool {
		return cmp.Or(asked, state.Policy, b.cfg.Policies.Default) != policy.ReadOnly
	}
	if sub.Origin != drover.OriginPerson || sub.request.After != "" || state.Busy() || !mayWrite(state, sub.request.Policy) {
		return ""
	}
	for name := range b.table.working[state.Dir] {
		if other := b.table.sessions[name]; other.Role.Review == "" && mayWrite(other, "") {
			return fmt.Sprintf("Session %s also has work open in this folder, and the two may undo each other's edits; --worktree gives each its own.", name)
		}
	}
	return ""
}
