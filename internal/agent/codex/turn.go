package codex

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// A turn is one prompt and all the work that follows from it. What Codex calls
// a turn is a run here: a compaction has its own, and so has each subagent.
type turn struct {
	prompt turnStart
	// request is the number of the prompt's request. It is 0 while the prompt
	// waits for another run, such as a compaction, to end.
	request  int
	received bool
	// interrupted is set when the engine has asked for the turn to end.
	interrupted bool
	run

	speech   speech
	calls    map[string]*call
	usedTool bool
	limits   limits
	// ending is how the prompt's run ended. The turn outlives it while
	// background work goes on.
	ending    *agent.TurnEnded
	lingering bool
	// overdue is set if the timer ran out during an ask. It then starts anew.
	overdue bool
}

// A run is the state of the main thread's current run.
type run struct {
	id         string
	compacting bool
	// retrying is the error that Codex is retrying after, with no output since.
	retrying *turnError
	// gaveUp is set once the retries have outlasted drover's patience.
	gaveUp   bool
	stopSent bool
	// cutCommand is set if a command ran at the interrupt. Its item may then
	// complete with no word on its processes.
	cutCommand bool
}

func (t *turn) held() bool { return t.request == 0 }

func (t *translator) Deliver(prompt agent.Prompt) {
	inputs, err := inputOf(prompt)
	if err != nil {
		t.Emit(agent.Undelivered{Kind: drover.RejectedAttachmentInvalid, Detail: agent.Detail(err.Error())})
		return
	}
	thread := threadRef{ThreadID: t.thread}
	turn := &turn{
		prompt: turnStart{
			threadRef: thread, ClientID: string(prompt.ID), Trigger: triggerOf(prompt.ID),
			Approval: t.approval, Input: inputs, Schema: t.schema,
		},
		calls: map[string]*call{},
	}
	t.turn = turn
	switch stray := t.runs[t.thread]; {
	case stray != "":
		// The prompt would join that run, and be lost with its interrupt.
		turn.id = stray
	case prompt.CompactFirst:
		t.request("thread/compact/start", thread, func(refused *rpcError) {
			if refused != nil && t.turn == turn && turn.held() {
				t.hand()
			}
		})
	default:
		t.hand()
	}
}

// hand sends the prompt. A compaction before it need not have worked.
func (t *translator) hand() {
	turn := t.turn
	if turn.interrupted {
		t.reject(drover.RejectedCancelled, "interrupted before it began")
		return
	}
	turn.run = run{}
	turn.request = t.request("turn/start", turn.prompt, func(refused *rpcError) {
		if refused != nil && t.turn == turn && !turn.received {
			t.reject(drover.RejectedProviderRejected, refused.Message)
		}
	})
	turn.prompt.Input = nil
}

func (t *translator) writeFailed(request int, err error) {
	if t.turn != nil && t.turn.request == request && !t.turn.received {
		t.reject(drover.RejectedWriteFailed, err.Error())
	}
}

// ours reports whether a notification is about the main thread's current run.
func (t *translator) ours(p *params) bool {
	return t.turn != nil && t.turn.id != "" && p.ThreadID == t.thread && p.TurnID == t.turn.id
}

// accept is for a frame that proves the prompt is in the thread. It returns the
// turn that the frame belongs to, if any, and sends the receipt if that is due.
func (t *translator) accept(p *params) *turn {
	turn := t.turn
	switch {
	case turn == nil || turn.held():
		return nil
	case p.ThreadID != t.thread && turn.received:
		return turn
	case !t.ours(p) || turn.compacting && !turn.received && p.Item.Type != itemUserMessage:
		return nil
	case !turn.received:
		turn.received = true
		t.Emit(agent.Receipt{})
		if t.ungated != "" {
			t.notice(t.ungated, 0)
		}
		t.stopRun()
	}
	return turn
}

func (t *translator) beginRun(p *params) {
	t.runs[p.ThreadID] = p.Turn.ID
	switch turn := t.turn; {
	case turn == nil || p.ThreadID == t.thread && turn.ending != nil:
		// Nobody wants a run that Codex began by itself.
		t.request("turn/interrupt", threadRef{p.ThreadID, p.Turn.ID}, nil)
	case p.ThreadID == t.thread:
		turn.id = p.Turn.ID
		t.stopRun()
	}
}

func (t *translator) endRun(p *params) {
	delete(t.runs, p.ThreadID)
	delete(t.replying, p.ThreadID)
	if t.turn != nil {
		t.finishItemless(p.ThreadID)
		t.abandonCalls(func(c *call) bool { return c.thread == p.ThreadID && c.reply != nil })
	}
	p.TurnID = p.Turn.ID
	if !t.ours(p) || t.turn.ending != nil {
		return
	}
	t.SetTimer(0)
	switch turn := t.turn; {
	case turn.held():
		t.hand()
	case !turn.received && p.Turn.Status == statusCompleted:
		t.reject(drover.RejectedProviderRejected, "Codex dropped the prompt, as it does when one of your hooks blocks it")
	default:
		turn.ending = new(turn.conclude(p.Turn.Status, p.Turn.Error))
	}
}

func (t *translator) Interrupt() {
	if t.turn != nil {
		t.turn.interrupted = true
		t.stopRun()
		t.proceed()
	}
}

// stopRun interrupts the run if that is wanted, as soon as it is safe. Just
// before the receipt, it would leave in doubt whether the prompt was kept.
func (t *translator) stopRun() {
	turn := t.turn
	wanted := (turn.interrupted || turn.gaveUp) && !turn.stopSent && turn.ending == nil
	safe := turn.id != "" && (turn.received || turn.held() || turn.compacting || turn.gaveUp)
	if wanted && safe {
		turn.stopSent, turn.cutCommand = true, len(turn.runningCalls()) > 0
		t.request("turn/interrupt", threadRef{t.thread, turn.id}, nil)
	}
}

func (t *translator) reject(kind drover.RejectionKind, detail string) {
	t.close(agent.Undelivered{Kind: kind, Detail: agent.Detail(detail)})
}

// close ends the turn with its last event.
func (t *translator) close(last agent.Event) {
	t.abandonCalls(func(*call) bool { return true })
	t.Emit(last)
	t.turn = nil
	t.SetTimer(0)
}
