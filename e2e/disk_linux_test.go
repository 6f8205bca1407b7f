package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAFullDiskAcknowledgesNothingThatItDidNotStore(t *testing.T) {
	const size = 8 << 20
	u := newUser(t)
	sandbox.SmallDisk(t, u.home, size)
	t.Cleanup(func() { u.exits(0, "daemon", "stop") })
	u.useScripted(quickContinues)
	u.exits(0, "send", "-s", "s", "--id", "running", "running\n!say working\n!await go\n!say done")
	u.exits(0, "send", "-s", "s", "--id", "queued", "queued")
	u.sees("s", `"text":"working"`)

	filler := filepath.Join(u.home, "filler")
	if err := os.WriteFile(filler, make([]byte, size), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill: %v", err)
	}
	// The first has an environment to write, and the second only rows.
	for i, session := range []string{"new", "s"} {
		u.refuses(3, []string{"send", "-s", session, "--id", fmt.Sprint("refused", i), strings.Repeat("x", 100_000)}, "is full", "free some space")
		assert.Contains(u, u.exits(0, "status").stdout.String(), "store was full")
	}
	assert.Equal(u, drover.DispositionError, u.message(3, "send", "late").Disposition)
	u.write("go", "")
	u.exits(0, "status")

	assert.NoError(u, os.Remove(filler))
	assert.Equal(u, "done\necho: queued\n", strings.TrimPrefix(u.exits(0, "wait", "running", "queued").stdout.String(), "working\n"))
	assert.Equal(u, false, strings.Contains(u.exits(0, "status").stdout.String(), "store was full"))
	u.exits(2, "show", "refused")
	assert.Equal(u, []string{"running", "queued"}, u.received())
}

func TestAFixThatFillsTheDiskIsTakenBackAndLandsOnResume(t *testing.T) {
	u := newUser(t)
	sandbox.SmallDisk(t, u.box.Work, 3<<20)
	t.Cleanup(func() { u.exits(0, "daemon", "stop") })
	a := authorOf(u)
	a.program = plainBinary()
	a.Recast(cast{Fixer: "head -c 2000000 /dev/zero | tr -c x x > large; git add large; fix"})
	a.useCast("[review]\nangles = ['correctness']\n")
	a.write(".git/filler", strings.Repeat("x", 2<<20))
	head := a.Repo.Head()

	review := a.review(5, "--fix")
	assert.Contains(a, string(review.Detail), "large")
	assert.Equal(a, []string{head, "", "one\nBUG\n"}, []string{a.Repo.Head(), a.Repo.Run("status", "--short"), a.read("app.txt")})

	assert.NoError(a, os.Remove(a.path(".git/filler")))
	a.exits(0, "resume", string(review.ID))
	assert.Equal(a, drover.VerdictClean, a.reviewFrom(0, "wait", string(review.ID)).Verdict)
	assert.Equal(a, []any{"", 2000000}, []any{a.Repo.Run("status", "--short"), len(a.read("large"))})
}
