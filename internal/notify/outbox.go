package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/store"
)

// fillOutbox adds the notifications that a transaction's events call for.
func (s *Service) fillOutbox(tx *engine.Tx) error {
	changes, targets := tx.Changes(), tx.Config().Notify
	if len(targets) == 0 {
		return nil
	}
	for _, event := range changes.Events {
		if notice.TypeOf(event) == "" {
			continue
		}
		facts := factsOf(tx, event)
		if event.Task != nil {
			if err := addTask(context.WithoutCancel(s.life), tx, &facts); err != nil {
				return problem.Store(err)
			}
		}
		for name, target := range targets {
			if notification, due := notice.ForTarget(facts, target.On, target.LongWait); due {
				changes.Outbox = append(changes.Outbox, store.Letter{Target: name, Notification: notification})
			}
		}
	}
	return nil
}

func factsOf(tx *engine.Tx, event drover.Event) notice.Facts {
	state, changes := tx.Live()[event.Session], tx.Changes()
	facts := notice.Facts{
		Event: event, Zone: time.Local, StuckSince: state.Work.Stuck.Since, SenderTold: turnedAwayAtOnce(changes, event.Message),
		Account: tx.Account(state), NeedsNoResume: !state.Halted(),
	}
	if state.Paused() {
		facts.Stranded = len(state.Queue)
	}
	if message, changed := changes.Messages[event.Message]; changed {
		facts.Message = new(tx.Masked(message.Message))
	} else if message := state.Open(event.Message); message != nil {
		facts.Message = new(tx.Masked(message.Message))
	}
	if review, changed := changes.Reviews[event.Review]; changed {
		facts.Review = review.View()
	}
	return facts
}

// addTask adds a task's latest message and review to the facts of its event, and masks the task.
func addTask(ctx context.Context, tx *engine.Tx, facts *notice.Facts) error {
	message, err := tx.Store().LastAttempt(ctx, facts.Event.Task.Message)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	task, message := tx.MaskedTask(*facts.Event.Task, message)
	facts.Event.Task, facts.Message = &task, &message
	if task.Review != "" {
		review, err := tx.Store().Review(ctx, task.Review)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		facts.Review = review.View()
	}
	return nil
}

// turnedAwayAtOnce reports whether a message arrived in this transaction and was never admitted.
func turnedAwayAtOnce(changes *store.Changes, id drover.MessageID) bool {
	_, arrived := changes.Contents[id]
	return arrived && !slices.ContainsFunc(changes.Events, func(e drover.Event) bool {
		return e.Type == drover.EventAdmission && e.Message == id && e.Disposition.Admitted()
	})
}
