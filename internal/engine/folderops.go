package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/shellcmd"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

const (
	// commitLimit ends a commit that hangs, as in a filter that waits for a server.
	commitLimit   = 10 * time.Minute
	subjectLength = 72
	detailLength  = 500
)

// startFolderOp does some work in a session's folder, and reports its result.
func (b *batch) startFolderOp(name string, work func(ctx context.Context, state session.State) session.Input) {
	e, life, state := b.Engine, b.ctx, b.table.sessions[name]
	ctx, end := context.WithCancel(life)
	e.folderOps[name] = end
	e.running.Go(func() {
		defer end()
		e.tell(life, name, work(ctx, state))
	})
}

// tell reports what has happened to a session that the table has. The only error would be that
// the engine has stopped, and the next daemon then works out from the store what happened.
func (e *Engine) tell(ctx context.Context, name string, inputs ...session.Input) {
	_ = e.report(ctx, func(b *batch) error {
		for _, input := range inputs {
			if state, loaded := b.table.sessions[name]; loaded {
				b.step(state, input)
			}
		}
		return nil
	})
}

func (e *Engine) check(ctx context.Context, state session.State, command string) session.Checked {
	var content string
	if state.Worktree != nil {
		content = worktree.Content(ctx, *state.Worktree, e.environment(state.Name), e.sandbox(state.Sandbox))
	}
	result, err := shellcmd.Command{
		Line: command, Dir: state.Dir, Env: e.workEnvironment(ctx, state), Session: state.Name, Tracker: e.opts.Tracker, Limit: e.config().VerifyTimeout,
		Sandbox: e.sandbox(state.Sandbox), Place: workplace(state),
	}.Run(ctx)
	switch {
	case ctx.Err() != nil:
		return session.Checked{Aborted: true}
	case err != nil:
		return session.Checked{Check: drover.Check{Ending: "it could not be started: " + err.Error()}}
	case result.Passed:
		return session.Checked{Check: drover.Check{Passed: true}, Content: content}
	}
	check := drover.Check{Ending: result.Ending, Output: result.Output}
	for _, hooks := range e.hooks {
		if hooks.CheckFailed != nil {
			check.OnBase = hooks.CheckFailed(ctx, state, command)
		}
	}
	return session.Checked{Check: check, Aborted: ctx.Err() != nil}
}

// commit commits a message's work with git. When online ends, only the steps on a remote stop, since the
// local ones are all that keeps the work.
func (e *Engine) commit(life, online context.Context, state session.State, work session.CommitWork) session.Committed {
	online, disconnect := context.WithCancel(online)
	defer disconnect()
	if work.Offline {
		disconnect()
	}
	tree, sandbox := *state.Worktree, e.sandbox(state.Sandbox)
	env := e.environment(state.Name)
	ctx := e.watchRemotes(life, online, state.Name, env)
	local, cancel := context.WithTimeout(ctx, commitLimit)
	defer cancel()
	last, _ := e.opts.Store.LastBranch(local, state.Name, tree.Branch) // The work is worth committing without it.
	done, err := worktree.Commit(local, tree, last, env, sandbox, worktree.Turn{
		Message: e.commitMessage(local, work, tree.From, e.secretsOf(e.wholeEnvironment(state.Name))), Completed: work.Outcome == drover.OutcomeCompleted, Checked: work.Checked,
	})
	committed := session.Committed{Branch: done.Branch, Apart: gitLine(env, done.Apart), LeftOut: done.LeftOut, AsChecked: done.AsChecked}
	for _, note := range done.Notes {
		committed.Notes = append(committed.Notes, gitLine(env, note))
	}
	if err != nil {
		committed.Trouble = gitLine(env, err.Error())
	} else if tree.Push && work.Outcome == drover.OutcomeCompleted && !work.Interim && done.Apart == "" {
		if err := worktree.Push(ctx, tree, env, sandbox, done); err != nil {
			committed.Unpushed = gitLine(env, err.Error())
		}
	}
	return committed
}

// gitLine masks the secrets in text from git or an agent, and cuts it to one line.
func gitLine(env []string, s string) string {
	return text.Line(text.Masker(env).Replace(s), detailLength)
}

// commitMessage takes the prompt's first line, which may be a Markdown heading.
func (e *Engine) commitMessage(ctx context.Context, work session.CommitWork, from string, env []string) string {
	content, _ := e.opts.Store.Content(ctx, work.Message) // The work is worth committing without it.
	first, _, _ := strings.Cut(strings.TrimLeft(content.Prompt, "# \t\r\n"), "\n")
	subject := cmp.Or(text.Line(withoutSecrets(first, from, env), subjectLength), "Do message "+string(work.Message))
	if work.Outcome != drover.OutcomeCompleted {
		subject = fmt.Sprintf("Unfinished (%s): %s", work.Outcome, subject)
	}
	return fmt.Sprintf("%s\n\nDrover-Message: %s\n", subject, work.Message)
}
