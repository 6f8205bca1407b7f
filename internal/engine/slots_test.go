package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestSlotsGoToTheOldestWork(t *testing.T) {
	withRig(t, "max_parallel = 1", func(r *rig) {
		for _, m := range [][2]string{{"x", "x1"}, {"z", "z1"}, {"y", "y1"}, {"x", "x2"}} {
			r.send(m[0], m[1])
			r.after(time.Millisecond)
		}
		assert.Equal(r, drover.AdmissionNoFreeSlot, r.message("z1").AdmissionReason)
		r.delivered("x1")
		r.answer("x")
		r.delivered("z1")

		// A waiting continue holds no slot, and is then the oldest work.
		r.fail("z", "529 Overloaded")
		r.after(firstBackoff)
		r.delivered("y1")
		r.answer("y")
		r.delivered("continue z")

		r.configure("max_parallel = 2")
		r.after(time.Second)
		r.delivered("x2")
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

// freedUnseen has the ways in which older work comes free with no job to tell the loop. Each
// leaves room for one turn on agent a, and returns the prompt that should get it.
var freedUnseen = map[string]func(r *rig) string{
	"a limit resets": func(r *rig) string {
		r.send("older", "o")
		r.fail("older", limitFor2h)
		r.delivered("o")
		r.skew.Store(int64(3 * time.Hour))
		return "continue older"
	},
	"a hold ends whose own work is gone": func(r *rig) string {
		r.send("limited", "l")
		r.fail("limited", limitFor2h)
		r.send("older", "o")
		_, err := r.Stop(r.Context(), "limited")
		r.settle(err)
		r.delivered("l")
		r.skew.Store(int64(3 * time.Hour))
		return "o"
	},
	"a backoff ends": func(r *rig) string {
		r.send("older", "o")
		r.fail("older", "529 Overloaded")
		r.delivered("o")
		r.skew.Store(int64(firstBackoff))
		return "continue older"
	},
	"a slot is added": func(r *rig) string {
		r.send("running", "r")
		r.send("older", "o")
		r.delivered("r")
		r.configure("max_parallel = 3")
		return "o"
	},
}

// withFreedWork runs a test for each of those, beside the turn of a session "other" on another account.
func withFreedWork(t *testing.T, test func(r *rig, older string)) {
	t.Helper()
	for name, free := range freedUnseen {
		t.Run(name, func(t *testing.T) {
			withRig(t, "max_parallel = 2", func(r *rig) {
				r.send("other", "x", onAgent("b"))
				r.emit("other", agent.Receipt{})
				r.delivered("x")
				test(r, free(r))
			})
		})
	}
}

func TestANewMessageNeverOvertakesWorkThatHasJustComeFree(t *testing.T) {
	withFreedWork(t, func(r *rig, older string) {
		assert.Equal(r, drover.DispositionQueued, r.send("newer", "n").Disposition)
		r.delivered(older)
	})
}

func TestATalkativeAgentKeepsNoFreedWorkWaiting(t *testing.T) {
	withFreedWork(t, func(r *rig, older string) {
		for n := range 4 {
			r.after(time.Second / 4)
			r.emit("other", agent.Text{Text: fmt.Sprint("word ", n)})
		}
		r.delivered(older)
	})
}
