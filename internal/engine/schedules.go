package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
)

// KeepSchedule returns once a change is on disk.
func (e *Engine) KeepSchedule(ctx context.Context, change schedulerules.Change) error {
	return e.decide(ctx, func(b *batch) error {
		err := b.unlessStale(change)
		if err == nil {
			b.keepSchedule(change)
		}
		return err
	})
}

// ErrStale means that another host has changed a schedule since it was read.
var ErrStale = errors.New("the schedule has changed since it was read")

// unlessStale is what lets every host try each slot, and only the first take it.
func (b *batch) unlessStale(change schedulerules.Change) error {
	if b.turn == nil {
		return nil
	}
	stored, err := b.opts.Store.Schedule(b.ctx, change.Name)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return ErrStore(err)
	case stored.Revision != change.Revision, err == nil && stored.Key != change.Key:
		return ErrStale
	}
	return nil
}

func (b *batch) keepSchedule(change schedulerules.Change) {
	b.changes.Schedules[change.Name] = &change.State
	if change.Removed {
		b.changes.Schedules[change.Name] = nil
	}
	b.changes.Events = append(b.changes.Events, change.Events...)
}

// SendScheduled is Send for a try at a run. The message's commit also has the
// change with admission's answer in it.
// After an error none of that is on disk.
func (e *Engine) SendScheduled(ctx context.Context, request drover.Request, change schedulerules.Change) (drover.Message, error) {
	kept := false
	along := func(b *batch, message *session.Message) {
		b.keepSchedule(change.Step(schedulerules.Answered{Message: message.Message}, b.at))
		kept = true
	}
	unless := func(b *batch) error { return b.unlessStale(change) }
	message, err := e.send(ctx, request, sending{origin: drover.OriginSchedule, schedule: change.Name, unless: unless, along: along})
	if err == nil && !kept {
		return message, Problem(drover.ProblemConflict, "Somebody else has used the id %s.", request.ID)
	}
	return message, err
}

// CheckScheduled says why a schedule's runs could not be sent as things are, and
// otherwise what they would be. It sends nothing.
func (e *Engine) CheckScheduled(ctx context.Context, name string, request drover.Request) (work schedulerules.Work, err error) {
	if !isWord(name, maxNameLength, "._-") {
		return work, Problem(drover.ProblemInvalidRequest,
			"The schedule name %.80q is not valid; use up to %d letters, digits and . _ -, starting with a letter or digit.", name, maxNameLength)
	}
	sub, err := e.prepare(ctx, request, sending{origin: drover.OriginSchedule, schedule: name})
	if err != nil {
		return work, err
	}
	defer sub.done(drover.Message{})
	err = e.decide(ctx, func(b *batch) error {
		state, opens, err := b.sessionFor(sub)
		var startFault rejection.Cause
		if opens {
			startFault, err = b.offerNew(&state, sub)
		}
		switch {
		case err != nil:
			return err
		case sub.contentFault.Kind != "":
			return Problem(drover.ProblemInvalidRequest, "%s", rejection.Diagnosis(sub.contentFault))
		case startFault.Kind != "":
			return Problem(drover.ProblemInvalidRequest, "%s", rejection.Diagnosis(startFault))
		case state.Closed:
			return Problem(drover.ProblemConflict, "Session %s is closed; name another, or none to give each run its own.", state.Name)
		}
		work = schedulerules.Work{Title: sub.message.Title, Agent: state.Agent, Dir: state.Dir, Session: request.Session}
		if state.Worktree != nil {
			work.Dir = cmp.Or(state.Worktree.Repo, state.Worktree.From)
		}
		return cmp.Or(b.checkSandbox(state, sub), b.checkGuards(state, sub))
	})
	return work, err
}

// Latest returns a message, or its latest retry, as it is now.
func (e *Engine) Latest(ctx context.Context, id drover.MessageID) (drover.Message, error) {
	message, err := e.latestRetry(ctx, id)
	if err != nil {
		return drover.Message{}, err
	}
	return e.view(ctx, message)
}

// Now is the time that decisions go by.
func (e *Engine) Now() time.Time { return e.now() }
