package engine

import (
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/text"
)

// fillOutbox adds the notifications that the batch's events call for.
func (b *batch) fillOutbox() {
	if len(b.cfg.Notify) == 0 {
		return
	}
	for _, event := range b.changes.Events {
		kind := notice.TypeOf(event)
		if kind == "" {
			continue
		}
		facts := b.factsOf(event)
		for name, target := range b.cfg.Notify {
			if !slices.Contains(target.On, kind) {
				continue
			}
			if notification, due := notice.For(facts, target.LongWait); due {
				b.changes.Outbox = append(b.changes.Outbox, store.Letter{Target: name, Notification: notification})
			}
		}
	}
}

func (b *batch) factsOf(event drover.Event) notice.Facts {
	state := b.table.sessions[event.Session]
	facts := notice.Facts{
		Event: event, Zone: time.Local, StuckSince: state.Work.Stuck.Since, SenderTold: b.turnedAwayAtOnce(event.Message),
		Account: describeWorld(b.cfg, b.table.settings, b.table.holds, state, b.at).Account, NeedsNoResume: !state.Halted(),
	}
	if state.Paused() {
		facts.Stranded = len(state.Queue)
	}
	if message, changed := b.changes.Messages[event.Message]; changed {
		facts.Message = new(b.masked(message.Message))
	} else if message := state.Open(event.Message); message != nil {
		facts.Message = new(b.masked(message.Message))
	}
	if review, changed := b.changes.Reviews[event.Review]; changed {
		facts.Review = review.View()
	}
	return facts
}

// Masked hides the environment's secrets in a prompt and an answer too, for a message
// that is about to leave the machine. The runner has seen to errors and calls.
func (e *Engine) Masked(message drover.Message) drover.Message {
	e.keyFiles.read(e.config(), message.Agent)
	return e.masked(message)
}

// masked reads no file, so it is for the loop. A key file was read when its agent last started.
func (e *Engine) masked(message drover.Message) drover.Message {
	cfg := e.config()
	env := e.envs.get(message.Session)
	key := e.keyFiles.of(cfg, message.Agent).key
	if keyPath(cfg, message.Agent) == "" {
		key = launch.AccountKey(cfg, message.Agent, env)
	}
	env = append(env, "ACCOUNT_KEY="+key)
	env = append(env, e.opts.Env...)
	for name, value := range cfg.Agents[message.Agent].Env {
		env = append(env, name+"="+value)
	}
	masker := text.Masker(env)
	message.Title, message.Text, message.Verify = text.MaskCut(masker, message.Title), masker.Replace(message.Text), masker.Replace(message.Verify)
	return message
}

// turnedAwayAtOnce reports whether a message arrived in this batch and was never admitted.
func (b *batch) turnedAwayAtOnce(id drover.MessageID) bool {
	_, arrived := b.changes.Contents[id]
	return arrived && !slices.ContainsFunc(b.changes.Events, func(e drover.Event) bool {
		return e.Type == drover.EventAdmission && e.Message == id && e.Disposition.Admitted()
	})
}
