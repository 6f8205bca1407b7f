package session_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

func TestARestoreEndsAllOpenWorkAndStartsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := &referee{harness: newHarness(), t: t, outcomes: map[drover.MessageID]int{}}
		r.asked, r.granted, r.answers = map[int]session.Judged{}, map[string]int{}, map[drover.ApprovalID]int{}
		if rapid.Bool().Draw(t, "worktree") {
			r.state.Worktree = &drover.Worktree{}
		}
		for range rapid.IntRange(1, 30).Draw(t, "steps") {
			r.check(draw(r, "input", r.healthyInput, r.anyInput)())
		}

		before := r.reloaded()
		after, duties := session.Step(before, session.Restored{}, session.World{Now: r.world.Now})
		if after.Busy() || len(duties.Effects) > 0 || before.Halted() != after.Halted() || before.Busy() && !after.Paused() && !after.Closed {
			t.Fatalf("%+v became %+v, with %+v", before, after, duties.Effects)
		}
		ended := map[drover.MessageID]bool{}
		for _, message := range duties.Messages {
			if message.Outcome != drover.OutcomeUnknown || message.DispatchState == drover.DispatchPending {
				t.Fatalf("%s is %s and %q", message.ID, message.DispatchState, message.Outcome)
			}
			ended[message.ID] = true
		}
		for id, message := range r.messages {
			if message.Open() != ended[id] {
				t.Fatalf("%s had the outcome %q, and ended = %v", id, message.Outcome, ended[id])
			}
		}
	})
}
