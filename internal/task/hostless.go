package task

import (
	"errors"
	"maps"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// recordHostless keeps up the records of tasks that no host observes, in the transaction that changes their sessions.
func (s *Service) recordHostless(tx *engine.Tx) error {
	closes := map[string]bool{}
	for _, event := range tx.Changes().Events {
		state := tx.Changes().Sessions[event.Session]
		// An orphan's record must still name its last host, for the next one to see that it has moved.
		if closed := event.Type == drover.EventClosed; state.Worktree != nil && state.Host != s.Engine.Cluster.Host() && (closed || state.Host == "" && !state.Orphan) {
			closes[state.Name] = closes[state.Name] || closed
		}
	}
	for _, name := range slices.Sorted(maps.Keys(closes)) {
		was, err := tx.Store().Task(s.life, name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		} else if was.End != "" || was.Proposal != nil { // A pull request is still open on its forge.
			continue
		}
		task := was
		if was.Name == "" || !closes[name] {
			facts := taskrules.Facts{Now: tx.Now(), Session: tx.Changes().Sessions[name]}
			if facts.Messages, err = s.messagesIn(tx, name); err != nil {
				return err
			}
			task = taskrules.Unplaced(was, facts)
		}
		if closes[name] {
			task = taskrules.ClosedElsewhere(task, tx.Now())
		}
		record(tx, was, task)
	}
	return nil
}

// messagesIn returns a session's latest messages as a transaction leaves them, oldest first.
func (s *Service) messagesIn(tx *engine.Tx, name string) ([]*session.Message, error) {
	changed := tx.Changes().Messages
	messages, err := tx.Store().LatestMessages(s.life, name, messagesObserved)
	messages = slices.DeleteFunc(messages, func(m *session.Message) bool { return changed[m.ID] != nil })
	for _, id := range slices.Sorted(maps.Keys(changed)) {
		if changed[id].Session == name {
			messages = append(messages, changed[id])
		}
	}
	slices.SortStableFunc(messages, func(a, b *session.Message) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return messages, err
}
