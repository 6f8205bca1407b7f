package e2e_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/proctest"
)

// stumble stops its caller for good, the first time that it is given some words
// between two prompts, and leaves them in $stage/stumbled.
const stumble = `stumble() {
	mark=$(echo "$(wc -l < $stage/asked) $*" | sed 's/-c [^ ]* //g' | tr -cd 'a-z0-9 -')
	if ! grep -qsxF "$mark" $stage/marks; then echo "$mark" >> $stage/marks; touch $stage/stumbled; exec sleep 600; fi
}
`

// stumbleAfterGit does so after each of drover's git commands that match a case pattern.
func (a *author) stumbleAfterGit(pattern string) {
	link := filepath.Join(a.box.Bin, "git")
	git, err := os.Readlink(link)
	assert.NoError(a, err)
	assert.NoError(a, os.Remove(link))
	assert.NoError(a, os.WriteFile(link, fmt.Appendf(nil, "#!/bin/sh\nstage=%s\n%scase \"$*\" in %s) ;; *) exec %s \"$@\" ;; esac\n%[4]s \"$@\"\ncode=$?\nstumble \"$@\"\nexit $code\n",
		a.Stage, stumble, pattern, git), 0o700))
}

func (a *author) endsAsIfNeverKilled(id, reviewed string) {
	a.Helper()
	review := a.reviewFrom(0, "wait", id)
	assert.Equal(a, promptCounts{"correctness": 2, "judge": 1, "fixer": 1}, a.Asked())
	assert.Equal(a, []any{2, reviewed, a.Repo.Head()}, []any{review.Rounds, a.Repo.Run("rev-parse", "HEAD^"), review.Findings[0].FixingCommit})
	assert.Equal(a, []string{"one\nfine\n", ""}, []string{a.read("app.txt"), a.Repo.Run("status", "--porcelain")})
	a.LeftNothingBut()
	a.allEnd(promisedEnd, a.agentProcesses())
}

func TestReviewOutlivesADaemonKilledInEachOperation(t *testing.T) {
	a := newAuthor(t, cast{})
	reviewed, stumbled := a.Repo.Head(), filepath.Join(a.Stage, "stumbled")
	a.Repo.Write(".git/refs/heads/odd", reviewed+"\r\n") // This has drover ask git for each head, which is a moment to stop at.
	a.stumbleAfterGit(`*--patch*|*index-pack*|*checkout-index*|*read-tree*|*'refs/heads/feature^'*|*is-ancestor*|*update-ref*|*--ff-only*`)
	id := a.beginReview("--fix", "--verify", "stage="+a.Stage+"\n"+stumble+"touch built; stumble verify")
	for {
		a.eventually(patience, "the review stumbles or ends", func() bool { return a.exists(stumbled) || !a.exists(filepath.Join(a.home, "reviews", id, "env")) })
		if os.Remove(stumbled) != nil {
			break
		}
		daemon, _ := readProcess(a.daemon().PID)
		a.killDaemon()
		a.allEnd(promisedEnd, []process{daemon})
		a.exits(0, "status")
	}
	marks := a.read(filepath.Join(a.Stage, "marks"))
	assert.Contains(a, marks, "--patch", "index-pack", "2 --no-pager rev-parse", "is-ancestor", "3 verify", "--ff-only", "drover -d", "4 --no-pager rev-parse")
	a.Logf("killed %d times", strings.Count(marks, "\n"))
	a.endsAsIfNeverKilled(id, reviewed)
}

func TestReviewOutlivesADaemonKilledAroundEachWorker(t *testing.T) {
	a := newAuthor(t, cast{})
	reviewed := a.Repo.Head()
	a.stumbleAfterGit(`*--patch*` + reviewed + `*`)
	id := a.beginReview("--fix")
	a.awaitFile(filepath.Join(a.Stage, "stumbled"))
	daemon, _ := readProcess(a.daemon().PID)
	a.killDaemon()
	a.allEnd(promisedEnd, []process{daemon})
	a.write(filepath.Join(a.box.Bin, "git"), strings.Replace(a.read(filepath.Join(a.box.Bin, "git")), "\nstumble \"$@\"", "", 1))

	const workers = 4
	for range workers {
		for _, point := range append(crashPoints(drover.EventAdmission), "after "+string(drover.EventOutcome)) {
			a.serveUntil(point)
		}
	}
	for _, point := range crashPoints(drover.EventReview) {
		a.serveUntil(point)
	}
	a.endsAsIfNeverKilled(id, reviewed)
}

// serveUntil runs a daemon that must die at a crash point.
func (a *author) serveUntil(point string) {
	a.Helper()
	self, err := os.Executable()
	assert.NoError(a, err)
	ctx, cancel := context.WithTimeout(a.Context(), patience)
	defer cancel()
	daemon := exec.CommandContext(ctx, self)
	daemon.Env = append([]string{"DROVER_HOME=" + a.home, proctest.Variable(), crashVariable + "=" + point}, a.env...)
	out, err := daemon.CombinedOutput()
	if ctx.Err() != nil || daemon.ProcessState.ExitCode() != -1 {
		a.Fatalf("the daemon did not die %s: %v\n%s", point, err, out)
	}
}

func TestAWorktreeOutlivesADaemonKilledWhileItMovesABranch(t *testing.T) {
	a := newAuthor(t, cast{})
	a.exits(0, "run", "--worktree", "-s", "w", "touch first; echo Done.")
	a.exits(0, "send", "--id", "m", "-s", "w", "touch agent; gate turn; echo Done.")
	a.AwaitGate("turn")
	a.Repo.Run("switch", "--quiet", "drover/w")
	mine := a.Repo.CommitFile("person", "")
	a.stumbleAfterGit(`*index-pack*|*' checkout '*|*--ff-only*|*' commit '*`)
	a.write(filepath.Join(a.Stage, "open-turn"), "")
	for stumbled := filepath.Join(a.Stage, "stumbled"); ; {
		a.eventually(patience, "the commit stumbles or ends", func() bool { return a.exists(stumbled) || !a.message(0, "show", "m").Open() })
		if os.Remove(stumbled) != nil {
			break
		}
		daemon, _ := readProcess(a.daemon().PID)
		a.killDaemon()
		a.allEnd(promisedEnd, []process{daemon})
	}
	assert.Contains(a, a.read(filepath.Join(a.Stage, "marks")), "index-pack", "checkout", "--ff-only", "commit")
	done := a.message(0, "wait", "m")
	assert.Equal(a, []string{"agent", "app.txt", "first", "person"}, a.filesOf("drover/w"))
	assert.Equal(a, []string{done.Branch.Head, mine, ""}, []string{a.Repo.At(done.Dir).Head(), a.Repo.Run("rev-parse", "HEAD^"), a.Repo.Run("status", "--porcelain")})
}

func TestAReviewThatAnEarlierVersionBeganGoesOn(t *testing.T) {
	a := newAuthor(t, cast{Fixer: "if once fixer; then gate fixer; fi; test -d .git; fix"})
	id := a.beginReview("--fix")
	a.AwaitGate("fixer")
	daemon, _ := readProcess(a.daemon().PID)
	a.killDaemon()
	a.allEnd(promisedEnd, []process{daemon})

	// That version made linked work trees, and kept no records of them.
	folder := filepath.Join(a.home, "reviews", id)
	for _, path := range []string{folder + "/round1", folder + "/fix1", a.home + "/checkouts", a.path(".git/refs/drover")} {
		assert.NoError(a, os.RemoveAll(path))
	}
	a.Repo.Run("worktree", "add", "--quiet", "--detach", folder+"/round1")
	a.Repo.Run("worktree", "add", "--quiet", folder+"/fix1", "drover/"+id+"-fix1")
	a.write(folder+"/fix1/begun", "")

	a.reviewFrom(0, "wait", id)
	assert.Equal(a, []string{"app.txt", "begun"}, a.filesOf("feature"))
	assert.Equal(a, 2, a.Asked()["fixer"])
	a.LeftNothingBut()
}
