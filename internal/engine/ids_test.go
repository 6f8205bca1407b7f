package engine_test

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
)

func TestAnIDThatACallerChoseNeverReachesAnotherMessage(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("old", "test")
		for _, id := range []string{"m7xx4tthmgx5", "testq2kd7abc", "task-10"} {
			r.send("s", id)
		}
		_, err := r.Close(r.Context(), "old")
		r.must(err)
		_, err = r.store.PruneSession(r.Context(), store.PruneStep{Session: "old", Rows: 1000, At: r.Now()})
		r.must(err)

		for _, gone := range []string{"m", "m7x", "test", "task-1", ""} {
			_, err := r.Cancel(r.Context(), gone)
			r.equal(drover.ProblemNotFound, problemCode(err))
		}
		r.equal(drover.MessageID("m7xx4tthmgx5"), r.message("m7xx").ID)
		r.equal(drover.MessageID("testq2kd7abc"), r.message("testq").ID)
	})
}
