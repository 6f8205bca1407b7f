package engine

import (
	"context"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/engine/runner"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/session"
)

// Stop withdraws a session's queue and ends its turn. It returns when the
// agent's processes are gone.
func (e *Engine) Stop(ctx context.Context, name string) (drover.Session, error) {
	return e.routes.stop(ctx, nil, name)
}

func (e *Engine) stopHere(ctx context.Context, name string) (drover.Session, error) {
	if err := e.end(ctx, name, session.Stop{}); err != nil {
		return drover.Session{}, err
	}
	return e.Session(ctx, name)
}

// Close is Stop for good. It removes the worktree too, unless that would lose work.
func (e *Engine) Close(ctx context.Context, name string) (drover.Session, error) {
	return e.routes.close(ctx, nil, name)
}

func (e *Engine) closeHere(ctx context.Context, name string) (drover.Session, error) {
	if err := e.end(ctx, name, session.Close{}); err != nil {
		return drover.Session{}, err
	}
	if err := e.removeWorktree(ctx, name); err != nil {
		return drover.Session{}, err
	}
	return e.Session(ctx, name)
}

// Cancel is Stop for one message, or for its latest retry. One that has an
// outcome stays as it is.
func (e *Engine) Cancel(ctx context.Context, ref string) (drover.Message, error) {
	return e.routes.cancel(ctx, nil, ref)
}

func (e *Engine) cancelHere(ctx context.Context, ref string) (drover.Message, error) {
	message, err := e.find(ctx, ref)
	if err == nil {
		message, err = e.latestRetry(ctx, message.ID)
	}
	if err == nil && message.Open() {
		err = e.end(ctx, message.Session, session.Cancel{ID: message.ID})
	}
	if err != nil {
		return drover.Message{}, err
	}
	return e.Message(ctx, string(message.ID))
}

// end commits an input that stops work, and waits until the process and the message have ended.
func (e *Engine) end(ctx context.Context, name string, input session.Input) error {
	var after session.State
	var doomed *runner.Runner
	err := e.decide(ctx, func(b *batch) error {
		err := b.stepNamed(name, input)
		if after = b.table.sessions[name]; after.Stopping() {
			doomed = b.runners[name]
		}
		return err
	})
	if err != nil {
		return err
	}
	if doomed != nil {
		select {
		case <-doomed.Gone():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	// A hostless session's work can be committed only by its host, so do not wait for that.
	if id, ending := after.Ending(); ending && e.table.owns(after) {
		_, err = e.awaitEnd(ctx, id, false)
	}
	return err
}

// ResumeAccount lets one turn of a held account try now.
func (e *Engine) ResumeAccount(ctx context.Context, name string) error {
	return e.decide(ctx, func(b *batch) error {
		if holds := b.table.holds[name]; holds.Any() {
			b.setHolds(name, holds.Change(func(hold account.Hold) account.Hold { return hold.TryNow(b.at) }))
		} else if !slices.Contains(b.cfg.AccountNames(), name) {
			return problem.NoAccount(name)
		}
		return nil
	})
}

// SetContinue changes the stored settings, for all sessions at once.
func (e *Engine) SetContinue(ctx context.Context, change drover.ContinueChange) (drover.ContinueSettings, error) {
	if err := problem.WithContinueLimit(change.Limit); err != nil {
		return drover.ContinueSettings{}, err
	}
	var settings drover.ContinueSettings
	err := e.decide(ctx, func(b *batch) error {
		settings = b.table.settings
		if change.Limit != nil {
			settings.Limit = *change.Limit
		}
		if change.Enabled != nil {
			if settings.Enabled && !*change.Enabled {
				settings.TimesOff++
			}
			settings.Enabled = *change.Enabled
		}
		b.table.settings, b.changes.Settings = settings, new(settings)
		if !settings.Enabled {
			b.fail(b.endContinues())
			b.fail(b.stepHostless(session.ContinuesOff{}))
		}
		return nil
	})
	return settings, err
}

// endContinues cancels waiting continues and resets their counts, except on other live hosts.
func (b *batch) endContinues() error {
	names, err := b.tx.Store.SessionsWithContinues(b.ctx)
	if err != nil {
		return err
	}
	b.stepAll(session.ContinuesOff{})
	for _, name := range names {
		if state, err := b.session(name); err == nil {
			b.step(state, session.ContinuesOff{})
		} else if !IsElsewhere(err) {
			return err
		}
	}
	return nil
}
