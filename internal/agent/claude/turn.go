package claude

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// A turn is one prompt and all the work that follows from it.
type turn struct {
	// uuid names the message in flight.
	uuid string
	// held is the prompt, while the message in flight is the /compact before it.
	held *userMessage
	// command is set when the prompt looks like a slash command.
	command bool
	// started means that the CLI took the message from its queue. Output before
	// that belongs to some other run.
	started     bool
	received    bool
	interrupted bool
	// cutShort means that the interrupt found work which no result speaks for.
	cutShort bool

	speech   speech
	calls    map[string]*call
	usedTool bool
	trouble  trouble
	// ending is what the latest result said. The turn outlives it while
	// background work goes on.
	ending *agent.TurnEnded
}

func (t *translator) Deliver(prompt agent.Prompt) {
	message := newUserMessage(promptUUID(prompt.ID), prompt.Text, prompt.Attachments)
	message.Verbatim = t.sealed
	t.turn = &turn{command: !t.sealed && strings.HasPrefix(prompt.Text, "/"), calls: map[string]*call{}}
	t.probe() // The totals before the turn.
	if prompt.CompactFirst {
		t.turn.held = &message
		t.hand(newUserMessage(compactUUID(prompt.ID), "/compact", nil))
		return
	}
	t.hand(message)
}

func (t *translator) hand(message userMessage) {
	uuid := message.UUID
	t.turn.uuid, t.turn.started = uuid, false
	t.SendTracked(message, func(err error) { t.writeFailed(uuid, err) })
}

// release sends the prompt that waited for a compaction, whether or not that worked.
func (t *translator) release() {
	if t.turn.interrupted {
		t.reject(drover.RejectedCancelled, "interrupted during compaction")
		return
	}
	message := *t.turn.held
	t.turn.held, t.turn.trouble = nil, trouble{}
	t.hand(message)
}

func (t *translator) Interrupt() {
	if t.turn == nil {
		return
	}
	t.turn.interrupted = true
	t.turn.cutShort = t.turn.cutShort || len(t.tasks) > 0 || len(t.asks) > 0
	t.sendInterrupt()
	t.settle()
}

func (t *translator) writeFailed(uuid string, err error) {
	if t.turn != nil && t.turn.uuid == uuid && !t.turn.received {
		t.reject(drover.RejectedWriteFailed, err.Error())
	}
}

// accept is for a frame that proves the model was called. It returns the turn
// that the frame belongs to, if any, and sends the receipt if that is still due.
func (t *translator) accept() *turn {
	turn := t.turn
	if turn == nil || !turn.started || turn.held != nil {
		return nil
	}
	if !turn.received {
		turn.received = true
		t.Emit(agent.Receipt{})
	}
	return turn
}

func (t *translator) readLifecycle(f *frame) {
	turn := t.turn
	if turn == nil || f.Command != turn.uuid || turn.ending != nil {
		return
	}
	over := f.State == "completed" || f.State == "cancelled"
	switch {
	case f.State == "started":
		turn.started = true
	case over && turn.held != nil:
		t.release()
	case over && turn.received:
		// A prompt that the CLI has seen before gets no result.
		turn.ending = &agent.TurnEnded{Kind: recovery.Silent}
	case f.State == "cancelled" && !turn.started:
		t.reject(drover.RejectedCancelled, "interrupted before it began")
	}
}

func (t *translator) readUser(f *frame) {
	if f.IsReplay {
		if t.turn != nil && f.UUID == t.turn.uuid {
			t.turn.started = true
			t.accept()
		}
		return
	}
	for _, b := range f.Message.Content {
		if b.Type == "tool_result" {
			t.readToolResult(b)
		}
	}
	if t.turn != nil && f.isReminder() {
		t.turn.speech.beforeReminder = t.turn.speech.last
	}
}

func (t *translator) readResult(f *frame) {
	t.running, t.compacting, t.checkpoint.streaming = false, false, false
	t.spend(t.meter.reconcile(f.Spend))
	turn := t.turn
	if turn == nil || !turn.owns(f) {
		return
	}
	turn.started = true
	t.withdrawAsks(func(a *ask) bool { return !a.call.Subagent })
	switch {
	case turn.held != nil:
		t.release()
	case !turn.received && f.local() && f.LocalCommand == "" && !f.failed():
		// The CLI neither ran the prompt nor kept it. The result says why.
		kind := drover.RejectedProviderRejected
		if turn.command {
			kind = drover.RejectedCommandRefused
		}
		t.reject(kind, f.Result)
	default:
		t.accept()
		turn.ending = new(t.conclude(f))
	}
}

// owns reports whether a result ends a run of this turn.
func (t *turn) owns(f *frame) bool {
	if len(f.Prompts) > 0 {
		return slices.Contains(f.Prompts, t.uuid)
	}
	return t.ending != nil || t.started && f.Origin.Kind == ""
}

func (t *translator) reject(kind drover.RejectionKind, detail string) {
	t.close(agent.Undelivered{Kind: kind, Detail: agent.Detail(detail)})
}

// close ends the turn with its last event.
func (t *translator) close(last agent.Event) {
	t.abandonCalls()
	t.Emit(last)
	t.turn, t.wakeDue = nil, false
	t.resumeHeld(func(held) bool { return true })
	t.meter.endTurn()
	t.await(nothing)
}
