package engine_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func inBatch(limits drover.Budget) func(*drover.Request) {
	return func(request *drover.Request) { request.Batch = drover.Batch{ID: "night", Budget: limits} }
}

func TestABatchsBudgetSpansSessionsLaterMessagesAndCrashes(t *testing.T) {
	withRig(t, "", func(r *rig) {
		night := inBatch(drover.Budget{CostMicroUSD: 10e6})
		r.send("one", "m1", night)
		r.send("two", "m2", night)
		r.emit("one", agent.Spent{CostMicroUSD: 6e6})
		r.answer("one")
		r.answer("two")
		r.crash()

		r.send("two", "m3")
		r.emit("two", agent.Receipt{}, agent.Spent{CostMicroUSD: 4e6})
		r.haltedBy("m3", drover.StopBudgetExceeded)
		assert.Equal(r, "drover resume two --batch-max-cost 20", r.message("m3").Remedy)
		assert.Equal(r, drover.AdmissionBudgetSpent, r.send("three", "m4", night).AdmissionReason)
		assert.Equal(r, drover.DispositionRun, r.send("other", "m5").Disposition)

		token := identity.With(r.Context(), identity.Principal{Token: "t", Grants: []drover.Grant{{Scope: drover.ScopeSend}}})
		_, err := r.Send(token, drover.Request{Session: "one", Prompt: "escape", Batch: drover.Batch{ID: "another"}})
		assert.Equal(r, drover.ProblemForbidden, problemCode(err))

		resumed, err := r.Resume(r.Context(), "two", nil, drover.Raise{BatchBudget: drover.Budget{CostMicroUSD: 20e6}})
		r.settle(err)
		assert.Equal(r, drover.MessageID("m3"), resumed.Current.ContinueOf)
		retried, err := r.Retry(r.Context(), "m4", "", nil) // Its terms still say $10.
		r.settle(err)
		r.emit("three", agent.Receipt{}, agent.Spent{CostMicroUSD: 9e6})
		assert.Equal(r, false, r.agent("three").interrupted.Load())
		r.emit("three", agent.Spent{CostMicroUSD: 1e6})
		r.haltedBy(string(retried.ID), drover.StopBudgetExceeded)
	})
}

func TestABatchsTimeRunsOutWhileTheStoreIsFull(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "m", inBatch(drover.Budget{WorkMs: 60_000}))
		r.emit("s", agent.Receipt{})
		r.store.full.Store(true)
		r.after(50 * time.Second)
		assert.Equal(r, false, r.agent("s").closed.Load())
		r.after(20 * time.Second)
		assert.Equal(r, true, r.agent("s").closed.Load())
		r.store.full.Store(false)
	})
}
