package engine

import (
	"context"
	"errors"
	"maps"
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
	var ids []drover.MessageID
	var sessions []string
	add := func(id drover.MessageID, state session.State) {
		if len(ids) == 0 || first.Worktree == nil && state.Worktree != nil {
			first = state
		}
		if !slices.Contains(ids, id) {
			ids, sessions = append(ids, id), append(sessions, state.Name)
		}
	}
	tasks := slices.Clone(request.AfterTasks)
	for _, ref := range request.Predecessors() {
		id, name, err := e.FindMessage(ctx, string(ref), within)
		// A whole id comes before a task's name, and that before the mere start of an id.
		if id != string(ref) {
			if _, err := e.findTask(ctx, string(ref), within); err == nil {
				tasks = append(tasks, string(ref))
				continue
			}
		}
		if problem.Is(err, drover.ProblemNotFound) {
			return first, problem.NoPredecessor(ref)
		} else if err != nil {
			return first, err
		}
		state, err := e.opts.Store.SessionAlone(ctx, name)
		if err != nil && !errors.Is(err, store.ErrNotFound) { // A message that was turned away has none.
			return first, problem.Store(err)
		}
		add(drover.MessageID(id), state)
	}
	// A follower waits for one of a task's messages, and a feature keeps that open until the task is ready.
	for _, name := range tasks {
		state, err := e.findTask(ctx, name, within)
		if err != nil {
			return first, err
		} else if slices.Contains(sessions, name) {
			continue
		}
		latest := state.Front()
		if latest == nil {
			if latest, err = e.storedMessage(ctx, state.LastMessage); err != nil {
				return first, err
			}
		}
		add(latest.Root, state)
	}
	if len(ids) > 0 {
		request.After, request.AlsoAfter, request.AfterTasks = ids[0], ids[1:], tasks
	}
	return first, nil
}

func (e *Engine) findTask(ctx context.Context, name string, within identity.Reach) (session.State, error) {
	stored, err := e.opts.Store.Session(ctx, name)
	if errors.Is(err, store.ErrNotFound) || err == nil && (stored.Worktree == nil || !within.Covers(name)) {
		return session.State{}, problem.NoPredecessor(drover.MessageID(name))
	}
	return stored.State, problem.Store(err)
}

// predecessors reads the latest retry of each message, as its followers should see it. A follower is a
// message that was sent with --after.
func (b *batch) predecessors(name string, follower drover.Request) (session.Predecessors, error) {
	all := session.Predecessors{}
	follower.Session = name
	for _, id := range follower.Predecessors() {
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
				if err := hooks.Predecessor(&Tx{b: b}, follower, latest, &view); err != nil {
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
		latest := session.Predecessors{}
		for _, message := range state.Queue {
			if message.Awaits {
				found, err := b.predecessors(state.Name, message.SentWith())
				b.fail(err)
				maps.Copy(latest, found)
			}
		}
		if len(latest) > 0 {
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
