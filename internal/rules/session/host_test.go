package session_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// afterHostGone plays any history on host a, which then goes away.
func afterHostGone(t *rapid.T) *referee {
	r := &referee{harness: newHarness(), t: t, outcomes: map[drover.MessageID]int{}}
	r.asked, r.granted, r.answers = map[int]session.Judged{}, map[string]int{}, map[drover.ApprovalID]int{}
	r.state.Host, r.state.Need = "a", &placement.Need{Agent: "a"}
	if rapid.Bool().Draw(t, "worktree") {
		r.state.Worktree = &drover.Worktree{}
	}
	for range rapid.IntRange(1, 30).Draw(t, "steps") {
		r.check(draw(r, "input", r.healthyInput, r.anyInput)())
	}
	r.state, r.world.ShuttingDown = r.reloaded(), true
	r.state.Host = "a"
	if duties := r.step(session.HostGone{}); len(duties.Effects) > 0 {
		t.Fatalf("a host that is gone is to do %+v", duties.Effects)
	}
	return r
}

func TestOnlyASessionThatHandedNothingOverLeavesItsHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := afterHostGone(t)
		if r.state.Host != "" {
			return
		}
		open := 0
		for _, message := range r.messages {
			if state := message.DispatchState; state == drover.DispatchAccepted || state == drover.DispatchUnknown || message.Host != "" {
				t.Fatalf("it moves, though %s is %s on %q", message.ID, state, message.Host)
			}
			if message.Open() {
				open++
			}
		}
		if stored := r.reloaded(); len(stored.Queue) != open || open > 0 && stored.Front().ID != r.state.Front().ID {
			t.Fatalf("%d are open, and the queue is %+v", open, stored.Queue)
		}
	})
}

func TestRetiringAHostGivesAllItsWorkATrueOutcome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := afterHostGone(t)
		duties := r.step(session.HostRetired{})
		if r.state.Busy() || r.state.Paused() || !r.state.Closed || len(duties.Effects) > 0 {
			t.Fatalf("it is %+v, with %+v", r.state, duties.Effects)
		}
		for _, m := range duties.Messages {
			unsent := m.DispatchState == drover.DispatchRejected && m.RetriedAs == ""
			if m.DispatchState == drover.DispatchPending || m.Outcome == drover.OutcomeCompleted ||
				m.Outcome == drover.OutcomeRejected && m.DispatchState != drover.DispatchRejected ||
				unsent && m.Outcome != drover.OutcomeRejected && m.Outcome != drover.OutcomeHalted {
				t.Fatalf("%s is %s and %q", m.ID, m.DispatchState, m.Outcome)
			}
		}
		for id, message := range r.messages {
			if message.Open() {
				t.Fatalf("%s is still open", id)
			}
		}
	})
}

func TestAClosedSessionSeeksNoHost(t *testing.T) {
	orphan := session.State{Orphan: true, Need: &placement.Need{}}
	assert.Equal(t, true, orphan.SeeksHost())
	orphan.Closed = true
	assert.Equal(t, false, orphan.SeeksHost())
}
