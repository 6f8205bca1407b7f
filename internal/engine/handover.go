package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// SessionName makes a name for a new session that says what it is about.
func SessionName(title string) string { return newSessionName(title) }

// Adopt opens a session on a conversation that nothing else has.
func (e *Engine) Adopt(ctx context.Context, name, agent, dir string, adopt session.Adopt) error {
	if err := checkSessionName(name); err != nil {
		return err
	}
	return e.decide(ctx, func(b *batch) error {
		if _, err := b.session(name); err == nil || IsElsewhere(err) {
			return Problem(drover.ProblemConflict, "There is a session %s already; give the conversation another name.", name)
		} else if !errors.Is(err, store.ErrNotFound) {
			return ErrStore(err)
		}
		b.step(session.State{Name: name, Host: b.Host(), Agent: agent, Dir: dir, CreatedAt: b.at}, adopt)
		return nil
	})
}

// Attach suspends a session for a visit. It does not notice the visit's end.
func (e *Engine) Attach(ctx context.Context, name string, request drover.AttachRequest) (drover.Visit, error) {
	changed, stop := e.watchers.watch(name)
	defer stop()
	for begun := false; ; begun = true {
		var state session.State
		var agentGone <-chan struct{}
		err := e.decide(ctx, func(b *batch) (err error) {
			state, err = b.attach(name, request, begun)
			// An idle agent's exit is no event, and so wakes no watcher.
			if r := b.runners[name]; r != nil && state.Process.State == session.Ending {
				agentGone = r.gone
			}
			return err
		})
		if err != nil {
			return drover.Visit{}, err
		}
		if state.Free() || !request.Wait {
			summary, err := e.Session(ctx, name)
			return drover.Visit{Session: summary, Free: state.Free(), LoginDir: state.LoginDir}, err
		}
		if err := e.await(ctx, cmp.Or(agentGone, changed)); err != nil {
			return drover.Visit{}, err
		}
	}
}

func (b *batch) attach(name string, request drover.AttachRequest, begun bool) (session.State, error) {
	state, err := b.session(name)
	if err != nil {
		return state, sessionError(name, err)
	}
	if !b.table.owns(state) {
		return state, Problem(drover.ProblemConflict, "Session %s is not on this host; `drover status %[1]s` says where it is.", name)
	}
	if begun && state.Visit != request.Visit {
		return state, Problem(drover.ProblemConflict, "The visit to session %s ended while it waited; attach again.", name)
	}
	if err := state.CheckAttach(request.Visit); err != nil {
		return state, Problem(drover.ProblemConflict, "%v", Invalid(err))
	}
	b.step(state, session.Attach{Visit: request.Visit, Interrupt: request.Interrupt})
	return b.table.sessions[name], nil
}

// Detach lets a session go on after a visit.
func (e *Engine) Detach(ctx context.Context, name string, detach session.Detach) error {
	return e.decide(ctx, func(b *batch) error { return b.stepNamed(name, detach) })
}
