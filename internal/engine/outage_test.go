package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAFullStoreShowsUntilAWriteSucceeds(t *testing.T) {
	withRig(t, "", func(r *rig) {
		assert.Equal(r, 0, len(r.Warnings()))
		r.store.full.Store(true)
		_, err := r.trySend("s", "refused")
		assert.Equal(r, drover.ProblemStoreUnavailable, problemCode(err))
		r.store.full.Store(false)
		r.after(time.Minute)
		assert.Equal(r, true, strings.Contains(strings.Join(r.Warnings(), ""), "store was full"))
		r.send("s", "m")
		assert.Equal(r, 0, len(r.Warnings()))
	})
}

func TestAFullStoreLetsNoAgentRunPastItsTime(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("late", "deadline", func(q *drover.Request) { q.Deadline = time.Now().Add(time.Minute) })
		r.send("timed", "budget", func(q *drover.Request) { q.Budget.WorkMs = time.Minute.Milliseconds() })
		r.send("free", "neither")
		closed := func() (all []bool) {
			for _, session := range []string{"late", "timed", "free"} {
				all = append(all, r.agent(session).closed.Load())
			}
			return all
		}
		for _, session := range []string{"late", "timed", "free"} {
			r.emit(session, agent.Receipt{})
		}
		r.store.full.Store(true)
		r.after(58 * time.Second)
		assert.Equal(r, []bool{false, false, false}, closed())
		r.after(4 * time.Second)
		assert.Equal(r, []bool{true, true, false}, closed())

		r.store.full.Store(false)
		r.after(time.Minute)
		r.haltedBy("deadline", drover.StopBudgetExceeded)
		r.haltedBy("budget", drover.StopBudgetExceeded)
		r.delivered("deadline", "budget", "neither")
	})
}
