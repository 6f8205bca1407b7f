package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func BenchmarkConfinedStart(b *testing.B) {
	r := newRig(b, "")
	srt, settings := assert.Must(filepath.Abs("peer/node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js")), filepath.Join(r.box.Tmp, "srt.json")
	assert.NoError(r, os.WriteFile(settings, []byte(`{"network": {"allowedDomains": [], "deniedDomains": []},
		"filesystem": {"denyRead": ["~/.ssh"], "allowWrite": ["."], "denyWrite": []}}`), 0o600))
	r.env = append(r.env, "PATH="+r.box.Bin+":"+*peerTools+":/usr/bin:/bin")
	var ours, theirs samples
	for range 10 {
		theirs.time(func() { r.expect(r.run(r.node(), srt, "--settings", settings, "echo", "hello"), "hello") })
		ours = append(ours, inTurns(20, func() { r.expect(r.drover("sandbox", "--", "echo", "hello"), "hello") })[0]...)
	}
	report(b, figure{what: "starting a confined command, p50", unit: "ms", drover: ours.median(), baseline: theirs.median(), atMost: 0.05})
}

// fillRepo commits small files in the work folder, 20 to a folder.
func (r *rig) fillRepo(files int) *gittest.Repo {
	repo := gittest.New(r).At(r.box.Work)
	repo.Run("init", "--quiet", "--initial-branch=main")
	repo.At(r.box.Home).Write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
	repo.Write(".gitignore", "*.o\n/bin\n")
	for i := range files {
		repo.Write(fmt.Sprintf("src/part%d/package%d/file%d.go", i/1000, i/20, i), fmt.Sprintf("package p%d\n", i))
	}
	r.run("git", "-c", "core.bigFileThreshold=0", "add", ".") // That writes one pack.
	r.run("git", "commit", "--quiet", "--message", "Begin")
	return repo
}

func BenchmarkWarmTurn(b *testing.B) {
	r := newRig(b, "")
	r.fillRepo(20_000)
	n := 0
	turn := func() {
		n++
		done := r.completed(r.send(drover.Request{Session: "s", Prompt: fmt.Sprintf("!run echo // >> src/part0/package0/file%d.go\n!say Done.", n%20)}).ID)
		assert.Equal(r, 1, done.Changes.Files)
	}
	turn()
	r.run("git", "status", "--short")
	times := inTurns(30, turn, func() { r.run("git", "status", "--short") })
	report(b, figure{what: "a warm turn on 20,000 files, p50", unit: "ms", drover: times[0].median(), baseline: times[1].median(), atMost: 4})
}

func BenchmarkNewWorktree(b *testing.B) {
	for _, size := range []struct{ files, rounds int }{{20_000, 7}, {200_000, 3}} {
		b.Run(fmt.Sprint(size.files), func(b *testing.B) {
			r, n := newRig(b, ""), 0
			r.fillRepo(size.files)
			const edit = "echo // >> src/part0/package0/file0.go"
			var ours, plain samples
			for range size.rounds {
				n++
				name := fmt.Sprint("t", n)
				syscall.Sync() // Neither side pays for the other's writes.
				ours.time(func() {
					assert.Equal(r, 1, r.completed(r.send(drover.Request{Session: name, Worktree: true, Prompt: "!run " + edit + "\n!say Done."}).ID).Branch.Files)
				})
				assert.Must(r.client.WaitForTask(r.Context(), name))
				syscall.Sync()
				plain.time(func() {
					r.run("sh", "-c", fmt.Sprintf("git worktree add -q -b %s %s && cd %[2]s && %s && git add -A && git commit -qm Edit", name, filepath.Join(r.box.Home, name), edit))
				})
			}
			report(b, figure{what: fmt.Sprintf("a new worktree, turn and commit, %d files", size.files), unit: "ms", drover: ours.median(), baseline: plain.median(), atMost: 1.25})
		})
	}
}

// BenchmarkBuild builds a Go program that imports net/http, whose packages must come from a cache.
func BenchmarkBuild(b *testing.B) {
	r := newRig(b, "")
	repo := r.fillRepo(0)
	repo.Write("go.mod", "module example.com/app\n\ngo 1.24\n")
	repo.CommitFile("main.go", "package main\n\nimport \"net/http\"\n\nfunc main() { _ = http.ListenAndServe(\"\", nil) }\n")
	build := fmt.Sprintf("s=$(date +%%s%%N); CGO_ENABLED=0 %s build -o bin/app . && echo $(( $(date +%%s%%N) - s ))", assert.Must(exec.LookPath("go")))
	var inside, outside samples
	for n := range 8 {
		// Each is the first build in a new checkout.
		name := fmt.Sprint("t", n)
		answer := r.completed(r.send(drover.Request{Session: name, Worktree: true, Prompt: "!answer " + build}).ID).Text
		assert.Must(r.client.WaitForTask(r.Context(), name))
		inside = append(inside, nanoseconds(r, answer))
		outside = append(outside, nanoseconds(r, r.run("sh", "-c", fmt.Sprintf("git worktree add -q %s && cd %[1]s && %s", filepath.Join(r.box.Home, name), build))))
	}
	report(b,
		figure{what: "a build in a later task's sandbox, p50", unit: "ms", drover: inside[1:].median(), baseline: outside[1:].median(), atMost: 1.1},
		figure{what: "  the first, with an empty cache", unit: "ms", drover: inside[0], baseline: outside[0]})
}

// nanoseconds reads some, and returns them as milliseconds.
func nanoseconds(r *rig, text string) float64 {
	var took time.Duration
	if _, err := fmt.Sscan(text, &took); err != nil {
		r.Fatalf("%q is no time: %v", text, err)
	}
	return milliseconds(took)
}
