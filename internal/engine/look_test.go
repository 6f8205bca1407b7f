package engine_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestWorkThatWaitedLooksAtItsBranchAndKeepsItsPlace(t *testing.T) {
	withRig(t, "max_parallel = 1", func(r *rig) {
		repo := r.TempDir()
		r.settle(os.Mkdir(filepath.Join(repo, ".git"), 0o700))
		switchTo := func(branch string) {
			r.settle(os.WriteFile(filepath.Join(repo, ".git", "HEAD"), []byte("ref: refs/heads/"+branch+"\n"), 0o600))
		}
		inRepo := func(q *drover.Request) { q.Dir = repo }
		switchTo("main")
		r.send("a", "first")
		for _, name := range []string{"second", "third"} {
			r.after(time.Millisecond)
			r.send(name, name, inRepo)
		}
		r.after(time.Millisecond)
		r.send("b", "fourth")

		r.answer("a")
		r.delivered("first", "second")
		switchTo("other")
		r.answer("second")
		r.delivered("fourth")
		assert.Equal(r, drover.WaitBranchSwitched, r.message("third").Wait.Cause)
	})
}
