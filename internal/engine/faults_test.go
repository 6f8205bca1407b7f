package engine_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAFullDiskRefusesNewWorkAndLosesNoNews(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one")
		r.send("s", "two")
		r.store.full.Store(true)
		r.answer("s")

		refused, err := r.trySend("new", "three")
		assert.Equal(r, drover.ProblemStoreUnavailable, problemCode(err))
		assert.Equal(r, drover.DispositionError, refused.Disposition)
		_, err = r.Stop(r.Context(), "s")
		assert.Equal(r, drover.ProblemStoreUnavailable, problemCode(err))
		r.after(time.Minute)
		assert.Equal(r, true, r.message("one").Open())
		assert.Equal(r, false, r.agent("s").interrupted.Load())
		r.delivered("one")

		r.store.full.Store(false)
		r.after(time.Second)
		assert.Equal(r, drover.OutcomeCompleted, r.message("one").Outcome)
		r.delivered("two")
		r.send("new", "three")
		r.delivered("three")
	})
}

func TestAReadThatFailsIsNotTakenForAnAnswer(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one")
		r.send("s", "two")
		r.send("failed", "three")
		r.fail("failed", "API Error: 400 bad request")
		r.store.away.Store(true)
		r.answer("s")
		r.after(time.Minute)
		assert.Equal(r, true, r.message("two").Open())

		_, sendErr := r.trySend("unloaded", "four")
		_, afterErr := r.trySend("s", "five", func(q *drover.Request) { q.After = "one" })
		_, retryErr := r.Retry(r.Context(), "three", "", nil)
		for _, err := range []error{sendErr, afterErr, retryErr} {
			assert.Equal(r, drover.ProblemStoreUnavailable, problemCode(err))
		}
		r.store.away.Store(false)
		r.after(time.Second)
		r.delivered("one", "three", "two")
	})
}

func TestAToolCallWaitsUntilItIsOnRecord(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		r.store.full.Store(true)
		answers := r.ask("s", "t")
		r.after(time.Minute)
		assert.Equal(r, 0, len(answers))

		r.store.full.Store(false)
		assert.Equal(r, agent.Decision{Allow: true}, <-answers)
		assert.Equal(r, int64(1), r.message("m").Usage.ToolCalls)
	})
}

func TestACrashNeverSendsAMessageAgain(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("accepted", "a")
		r.emit("accepted", agent.Receipt{})
		r.send("doubtful", "d1")
		r.send("doubtful", "d2")
		r.delivered("a", "d1")

		r.crash()
		r.after(time.Minute)
		r.delivered("continue accepted")
		assert.Equal(r, drover.MessageID("d1"), r.agent("doubtful").launch.Find)
		assert.Equal(r, drover.OutcomeUnknown, r.message("d1").Outcome)
		assert.Equal(r, drover.WaitSessionPaused, r.message("d2").Wait.Cause)

		r.after(time.Hour)
		r.agents.evidence.Store(int32(recovery.Found))
		_, err := r.Resume(r.Context(), "doubtful", nil, drover.Raise{})
		r.settle(err)
		revised := r.message("d1")
		assert.Equal(r, []any{drover.OutcomeUnknown, drover.DispatchAccepted}, []any{revised.Outcome, revised.DispatchState})
	})
}

func TestAnOrderlyShutdownSpendsNoContinue(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m")
		r.emit("s", agent.Receipt{})
		r.stop()
		assert.Equal(r, true, r.agent("s").closed.Load())
		_, err := r.trySend("s", "late")
		assert.Equal(r, drover.ProblemShuttingDown, problemCode(err))

		r.start()
		r.delivered("m", "continue s")
		r.answer("s")
		assert.Equal(r, 0, r.message("m").Continues)
	})
}
