package engine_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestNewsWaitsForMoreOnlyWhileNobodyWaitsOnIt(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.stop()
		r.linger = time.Millisecond
		r.start()
		r.send("s", "m")
		r.emit("s", agent.Receipt{})
		r.after(r.linger / 2)
		r.emit("s", agent.Thinking{})
		assert.Equal(r, drover.DispatchPending, r.message("m").DispatchState)
		r.after(r.linger / 2)
		assert.Equal(r, drover.DispatchAccepted, r.message("m").DispatchState)

		assert.Equal(r, true, (<-r.askToRun("s", "make")).Allow)
		r.answer("s")
		assert.Equal(r, drover.OutcomeCompleted, r.message("m").Outcome)

		// What is held back when the daemon stops is not lost.
		r.send("s", "n")
		r.emit("s", agent.Receipt{})
		r.stop()
		r.load()
		assert.Equal(r, drover.DispatchAccepted, r.message("n").DispatchState)
		r.run()
	})
}
