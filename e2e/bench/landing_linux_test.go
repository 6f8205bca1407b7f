package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

const backlogSize = 50

func BenchmarkLanding(b *testing.B) { landBacklog(b, -1, 3) }

// The first task is the worst place for the bad one, since every half fails and none lands.
func BenchmarkLandingOneBad(b *testing.B) { landBacklog(b, 0, 14) }

// landBacklog lands ready tasks that each add a file. The one numbered bad passes its own check, and
// fails it together with a later commit on the target. It counts every run of the check from then on.
func landBacklog(b *testing.B, bad int, mostRuns float64) {
	r := newRig(b, "")
	count, repo := filepath.Join(r.box.Tmp, "runs"), gittest.New(b).At(r.box.Work)
	gits, git := filepath.Join(r.box.Tmp, "gits"), filepath.Join(r.box.Bin, "git")
	counting := fmt.Sprintf("#!/bin/sh\necho \"$*\" >> %s\nexec %s \"$@\"\n", gits, assert.Must(os.Readlink(git)))
	assert.NoError(r, os.Remove(git))
	repo.At(r.box.Bin).Write("git", counting)
	repo.Run("init", "--quiet", "--initial-branch=main")
	repo.CommitFile(".drover.toml", fmt.Sprintf("[task]\nworktree = true\nverify = 'echo >> %s; ! test -e strict -a -e %d.txt'\n", count, bad))
	for i := range backlogSize {
		r.send(drover.Request{Session: fmt.Sprint("t", i), Prompt: fmt.Sprintf("Add file %d\n!run echo %[1]d > %[1]d.txt\n!say Done.", i)})
	}
	awaitAll := func(want func(i int) drover.TaskState) {
		for i := range backlogSize {
			if task := assert.Must(r.client.WaitForTask(r.Context(), fmt.Sprint("t", i))); task.State != want(i) {
				r.Fatalf("want the state %s of %+v", want(i), task)
			}
		}
	}
	awaitAll(func(int) drover.TaskState { return drover.TaskReady })
	repo.CommitFile("strict", "")
	assert.NoError(r, errors.Join(os.Remove(count), os.Remove(gits)))

	began := time.Now()
	r.drover("land", "--ready", "--no-wait")
	awaitAll(func(i int) drover.TaskState {
		if i == bad { // Its agent mends nothing.
			return drover.TaskRed
		}
		return drover.TaskLanded
	})
	took := time.Since(began)
	landed := strings.Count(repo.Run("ls-tree", "--name-only", "main"), ".txt")
	assert.Equal(r, backlogSize-min(bad+1, 1), landed)
	lines := func(path string) float64 { return float64(strings.Count(string(assert.Must(os.ReadFile(path))), "\n")) }
	report(b,
		figure{what: fmt.Sprintf("runs of the check to land %d of %d tasks", landed, backlogSize), drover: lines(count), atMost: mostRuns},
		figure{what: "git processes for each task", drover: lines(gits) / backlogSize},
		figure{what: "landing and tidying them", unit: "s", drover: took.Seconds()})
}
