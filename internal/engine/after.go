package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// findBefore expands the ids of the messages that a request comes after. It returns the first of their
// sessions that has a worktree, or else the first.
func (e *Engine) findBefore(ctx context.Context, request *drover.Request) (first session.State, err error) {
	within := identity.Reach{All: true}
	if caller := identity.From(ctx); caller.Token != "" {
		within = caller.Reach(drover.ScopeSend)
	}
	refs := request.Predecessors()
	if len(refs) == 0 {
		return first, nil
	}
	var ids []drover.MessageID
	for _, ref := range refs {
		id, name, err := e.FindMessage(ctx, string(ref), within)
		if problem.Is(err, drover.ProblemNotFound) {
			return first, problem.NoPredecessor(ref)
		} else if err != nil {
			return first, err
		}
		state, err := e.opts.Store.SessionAlone(ctx, name)
		if err != nil && !errors.Is(err, store.ErrNotFound) { // A message that was turned away has none.
			return first, problem.Store(err)
		}
		if len(ids) == 0 || first.Worktree == nil && state.Worktree != nil {
			first = state
		}
		if !slices.Contains(ids, drover.MessageID(id)) {
			ids = append(ids, drover.MessageID(id))
		}
	}
	request.After, request.AlsoAfter = ids[0], ids[1:]
	return first, nil
}

// predecessors reads the latest retry of each message, as its followers should see it. A follower is a
// message that was sent with --after.
func (b *batch) predecessors(ids []drover.MessageID) (session.Predecessors, error) {
	all := session.Predecessors{}
	for _, id := range ids {
		latest, err := b.message(id)
		for err == nil && latest.RetriedAs != "" {
			latest, err = b.message(latest.RetriedAs)
		}
		if err != nil {
			return nil, err
		}
		view := session.AsPredecessor(*latest)
		for _, hooks := range b.hooks {
			if hooks.Predecessor != nil {
				if err := hooks.Predecessor(&Tx{b: b}, latest, &view); err != nil {
					return nil, err
				}
			}
		}
		all[id] = view
	}
	return all, nil
}

// noteOrder updates the index of followers for a message that has changed.
func (b *batch) noteOrder(message *session.Message) {
	if !message.Open() {
		b.noteEnd(message.ID)
	}
	b.table.noteFollower(message)
}

// noteEnd schedules a check by the followers of a message that may have ended.
func (b *batch) noteEnd(id drover.MessageID) {
	b.ended = append(b.ended, id)
	for name := range b.table.followers[id] {
		b.look(name)
	}
}

// look schedules a loaded session to check the messages that it waits for. In a fleet, another host may
// have ended them.
func (b *batch) look(name string) { b.followers = append(b.followers, name) }

// tellFollowers runs the checks that look has scheduled. Call it only between steps, since it changes
// states that a caller may hold a copy of.
func (b *batch) tellFollowers() {
	for ; len(b.followers) > 0; b.followers = b.followers[1:] {
		state := b.table.sessions[b.followers[0]]
		var ids []drover.MessageID
		for _, message := range state.Queue {
			if message.Awaits {
				ids = append(ids, message.SentWith().Predecessors()...)
			}
		}
		latest, err := b.predecessors(ids)
		if b.fail(err); len(latest) > 0 {
			b.step(state, session.Preceded{Latest: latest})
		}
	}
}

// dropFollowers forgets the sessions that no longer wait for a message.
func (t *table) dropFollowers(id drover.MessageID) {
	for name := range t.followers[id] {
		if !slices.ContainsFunc(t.sessions[name].Queue, func(m *session.Message) bool { return m.Awaits && m.After == id }) {
			t.followers.remove(id, name)
		}
	}
}

func (t *table) noteFollower(message *session.Message) {
	if message.Awaits && message.Open() {
		t.followers.add(message.After, message.Session)
	}
}
