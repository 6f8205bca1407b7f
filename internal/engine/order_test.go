package engine_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func after(id drover.MessageID) func(*drover.Request) {
	return func(request *drover.Request) { request.After = id }
}

func TestAFollowerHearsOfAnOutcomeThatAFullDiskHeldBack(t *testing.T) {
	withRig(t, "max_parallel = 1", func(r *rig) {
		r.send("s", "one")
		r.send("t", "two", after("one"))
		r.send("u", "three", after("two"))
		r.send("v", "free")
		r.store.full.Store(true)
		r.answer("s")
		r.after(time.Minute)
		r.delivered("one")

		r.store.full.Store(false)
		r.after(time.Second)
		r.delivered("two")
		_, err := r.Cancel(r.Context(), "three")
		r.settle(err)
		r.answer("t")
		r.delivered("free")
	})
}

func TestOneFailureTurnsAWholeChainAwayAndRetriesMendIt(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one")
		r.send("t", "two", after("one"))
		r.send("t", "three", after("two"))
		r.fail("s", "API Error: 400 invalid request")
		assert.Equal(r, drover.AdmissionAfterFailed, r.message("three").AdmissionReason)
		r.delivered("one")

		for _, id := range []string{"one", "two", "three"} {
			retry, err := r.Retry(r.Context(), id, "", nil)
			r.settle(err)
			assert.Equal(r, true, retry.Open())
		}
		r.delivered("one")
		r.answer("s")
		r.delivered("two")
		r.answer("t")
		r.delivered("three")
	})
}

func TestADeadlineOutlivesARestartAndASleep(t *testing.T) {
	withRig(t, "", func(r *rig) {
		by := func(d time.Duration) func(*drover.Request) {
			return func(request *drover.Request) { request.Deadline = time.Now().Add(d) }
		}
		_, err := r.trySend("s", "late", by(-time.Second))
		assert.Equal(r, drover.ProblemInvalidRequest, problemCode(err))
		r.send("s", "limited", by(time.Hour))
		r.fail("s", "You've hit your usage limit. Try again in 5 hours.")
		r.send("t", "held", by(3*time.Hour))
		r.crash()

		r.after(time.Hour - time.Second)
		assert.Equal(r, true, r.message("limited").Open())
		r.after(time.Second)
		assert.Equal(r, drover.OutcomeHalted, r.message("limited").Outcome)

		// The hold is over too when the machine wakes, and must not let it run.
		r.skew.Add(int64(8 * time.Hour))
		r.after(time.Second)
		assert.Equal(r, drover.OutcomeHalted, r.message("held").Outcome)
		r.delivered("limited")
	})
}

func TestAMoveThatIsTurnedAwayLeavesTheWorkWaiting(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("s", "one")
		r.send("s", "two")
		r.fail("s", "You've hit your usage limit. Try again in 5 hours.")
		r.store.full.Store(true)
		_, err := r.Retry(r.Context(), "one", "b", nil)
		assert.Equal(r, drover.ProblemStoreUnavailable, problemCode(err))
		r.store.full.Store(false)
		assert.Equal(r, []any{true, "a"}, []any{r.message("one").Open(), r.message("two").Agent})

		moved, err := r.Retry(r.Context(), "one", "b", nil)
		r.settle(err)
		again, err := r.Retry(r.Context(), "one", "b", nil)
		r.settle(err)
		assert.Equal(r, []any{moved.ID, drover.DispositionRun, "b"}, []any{again.ID, moved.Disposition, r.message("two").Agent})
	})
}

func TestATokenThatOnlySendsRunsNoCheckAndSeesNoOtherSession(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("theirs", "one")
		grants := []drover.Grant{{Scope: drover.ScopeSend, Sessions: []string{"mine"}}}
		token := drover.Token{ID: "t", Holder: "ci", Grants: grants, ExpiresAt: time.Now().Add(time.Hour)}
		r.addToken(token)
		ctx := identity.With(r.Context(), identity.Principal{Actor: "token:ci", Token: token.ID, ExpiresAt: token.ExpiresAt, Grants: grants})

		_, err := r.Send(ctx, drover.Request{Session: "mine", Dir: r.dir, Prompt: "two", Verify: "true"})
		assert.Equal(r, drover.ProblemForbidden, problemCode(err))
		_, err = r.Send(ctx, drover.Request{Session: "mine", Dir: r.dir, Prompt: "two", After: "one"})
		assert.Equal(r, drover.ProblemInvalidRequest, problemCode(err))
		_, err = r.Send(ctx, drover.Request{Session: "mine", Dir: r.dir, Prompt: "two"})
		r.settle(err)
	})
}
