package engine

import (
	"context"

	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
)

// Underway returns this host's sessions that have begun a message and not ended it.
func (e *Engine) Underway(ctx context.Context) (states []session.State, err error) {
	err = e.decide(ctx, func(b *batch) error {
		for _, state := range b.table.sessions {
			if state.Work.Phase != "" && b.table.owns(state) {
				states = append(states, state)
			}
		}
		return nil
	})
	return states, err
}

// NoteUndo puts an undo on the record of a session and of its messages.
func (e *Engine) NoteUndo(ctx context.Context, name string, undone session.Undone) error {
	return e.decide(ctx, func(b *batch) error { return b.stepNamed(name, undone) })
}

// Git returns the environment and the sandbox for drover's own git in a session's folder.
func (e *Engine) Git(state session.State) checkpoint.Git {
	return checkpoint.Git{Env: e.callerEnv(nil), Sandbox: e.sandbox(state.Sandbox)}
}
