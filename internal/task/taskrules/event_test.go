package taskrules

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestOnlyAChangeOfTheTargetHasARule(t *testing.T) {
	queued := State{Task: drover.Task{State: drover.TaskLanding}}
	landed := State{Task: drover.Task{State: drover.TaskLanded, Landed: "c"}, End: drover.TaskLanded}
	merged, undone, reverting := landed, landed, assert.Must(Revert(landed, false, time.Time{}))
	merged.Arrival.ByHand, undone.Arrival.Undone = true, true
	for want, change := range map[string][2]State{"landed": {queued, landed}, "merged": {queued, merged}, "undone": {reverting, undone}, "": {reverting, landed}} {
		event, due := EventOf(change[0], change[1])
		assert.Equal(t, []any{want, true}, []any{event.Rule, due})
	}
}

func TestARestoredTaskLeavesItsQueue(t *testing.T) {
	s := Restored(State{Task: drover.Task{State: drover.TaskLanding}, Landing: &Landing{Push: true, Move: &Move{}}}, time.Time{})
	_, queued := s.Target()
	assert.Equal(t, []any{false, drover.TaskReady, true, true}, []any{queued, s.State, s.Declined, s.Dormant})
	s.Head, s.Checked = "h", "h"
	assert.Equal(t, []any{drover.TaskWaiting, drover.OptionalText("")}, []any{s.View().State, s.View().Checked})
}
