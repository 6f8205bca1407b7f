package engine_test

import (
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAnIDThatACallerChoseNeverReachesAnotherMessage(t *testing.T) {
	withRig(t, "", func(r *rig) {
		r.send("old", "test")
		for _, id := range []string{"m7xx4tthmgx5", "testq2kd7abc", "task-10"} {
			r.send("s", id)
		}
		_, err := r.Close(r.Context(), "old")
		r.settle(err)
		_, err = r.store.PruneSession(r.Context(), store.PruneStep{Session: "old", Rows: 1000, At: r.Now()})
		r.settle(err)

		for _, gone := range []string{"m", "m7x", "test", "task-1", ""} {
			_, err := r.Cancel(r.Context(), gone)
			assert.Equal(r, drover.ProblemNotFound, problemCode(err))
		}
		assert.Equal(r, drover.MessageID("m7xx4tthmgx5"), r.message("m7xx").ID)
		assert.Equal(r, drover.MessageID("testq2kd7abc"), r.message("testq").ID)
	})
}
