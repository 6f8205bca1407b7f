package engine_test

import (
	"fmt"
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

func TestHeldWorkDoesNotStandInOthersWayAndKeepsItsOrder(t *testing.T) {
	withRig(t, "max_parallel = 1", func(r *rig) {
		r.send("first", "f")
		r.fail("first", limitFor2h)
		r.send("busy", "b", onAgent("b"))
		for n, name := range []string{"twin", "a", "b", "twin"} {
			r.after(time.Millisecond)
			r.send(fmt.Sprint("s", n), fmt.Sprint("m", n), onAgent(name))
		}
		r.answer("busy")
		r.delivered("f", "b", "m2")
		r.answer("s2")
		r.after(3 * time.Hour / 2)
		r.settle(r.ResumeAccount(r.Context(), "a"))
		for _, session := range []string{"first", "s0", "s1"} {
			r.answer(session)
		}
		r.delivered("continue first", "m0", "m1", "m3")
	})
}
