package notify

import (
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/store"
)

// fillOutbox adds the notifications that a transaction's events call for.
func fillOutbox(tx *engine.Tx) error {
	changes, targets := tx.Changes(), tx.Config().Notify
	if len(targets) == 0 {
		return nil
	}
	for _, event := range changes.Events {
		kind := notice.TypeOf(event)
		if kind == "" {
			continue
		}
		facts := factsOf(tx, event)
		for name, target := range targets {
			if !slices.Contains(target.On, kind) {
				continue
			}
			if notification, due := notice.For(facts, target.LongWait); due {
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

// turnedAwayAtOnce reports whether a message arrived in this transaction and was never admitted.
func turnedAwayAtOnce(changes *store.Changes, id drover.MessageID) bool {
	_, arrived := changes.Contents[id]
	return arrived && !slices.ContainsFunc(changes.Events, func(e drover.Event) bool {
		return e.Type == drover.EventAdmission && e.Message == id && e.Disposition.Admitted()
	})
}
