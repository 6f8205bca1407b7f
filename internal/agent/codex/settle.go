package codex

import (
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// settle ends the turn if its work is over, and otherwise begins the grace.
func (t *translator) settle() {
	turn := t.turn
	if turn == nil || turn.asking() && !turn.interrupted {
		return
	}
	if turn.overdue {
		turn.overdue, turn.lingering = false, false
		if turn.retrying != nil && turn.ending == nil {
			t.SetTimer(t.patience)
		}
	}
	if turn.ending == nil {
		return
	}
	switch {
	case !t.busy(), !turn.ending.Succeeded():
		t.end(t.busy() || turn.cutCommand)
	case turn.interrupted:
		turn.ending.Kind = recovery.Interrupted
		t.end(true)
	case t.grace <= 0:
		t.end(true)
	case !turn.lingering:
		turn.lingering = true
		t.SetTimer(t.grace)
		t.notice(fmt.Sprintf("Waiting up to %s for background work.", t.grace), t.grace)
	}
}

// busy reports whether a command or a subagent is still at work. Neither ends
// with the run that began it, not even on an interrupt.
func (t *translator) busy() bool { return len(t.turn.runningCalls()) > 0 || len(t.runs) > 0 }

func (t *turn) runningCalls() []*call { return t.callsOf(func(c *call) bool { return c.running }) }

// readRetry begins to run out of patience, since Codex does not say how long it
// is going to wait.
func (t *translator) readRetry(p *params) {
	if !t.ours(p) || t.turn.ending != nil {
		return
	}
	if t.turn.retrying == nil {
		t.SetTimer(t.patience)
	}
	t.turn.retrying = &p.Error
	t.notice("Codex is retrying: "+p.Error.cause(), t.patience)
}

// recovered is for output of the model, which shows that a retry worked.
func (t *translator) recovered(p *params) {
	if turn := t.turn; t.ours(p) && turn.retrying != nil && !turn.gaveUp && turn.ending == nil {
		turn.retrying = nil
		t.SetTimer(0)
	}
}

func (t *translator) Expire() {
	switch turn := t.turn; {
	case turn == nil:
	case turn.asking():
		turn.overdue = true
	case turn.lingering:
		t.end(true)
	case turn.retrying != nil:
		turn.gaveUp = true
		t.stopRun()
	}
}

// exited lets an ending outrank the exit.
func (t *translator) Exited(detail string) {
	switch turn := t.turn; {
	case turn == nil:
	case turn.held():
		t.reject(drover.RejectedProviderExited, detail)
	case turn.ending != nil:
		t.end(true)
	}
}

func (t *translator) end(unfit bool) {
	ending := *t.turn.ending
	ending.Unfit, t.unfit = unfit, unfit
	if ending.Succeeded() {
		for _, c := range t.turn.runningCalls() {
			ending.Abandoned = append(ending.Abandoned, c.Summary)
		}
		if len(t.runs) > 0 {
			ending.Abandoned = append(ending.Abandoned, "the work of a subagent")
		}
	}
	t.close(ending)
}
