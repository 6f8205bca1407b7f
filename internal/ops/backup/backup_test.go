package backup_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/ops/backup"
	"github.com/drover-sh/drover/internal/review/reviewtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestMain(m *testing.M) { os.Exit(daemontest.Main(m)) }

func TestBackupsLoseAndOverwriteNothing(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t)
	write := func(name string, replace bool) error {
		_, err := backup.Write(m.Context(), m.Home, m.Path(name), replace)
		return err
	}
	restore := func(content string) error {
		m.Write("other.tar", content)
		_, err := backup.Restore(m.Context(), m.Home, m.Path("other.tar"), true)
		return err
	}
	refused := func(err error, words ...string) {
		t.Helper()
		if _, ok := errors.AsType[backup.Refusal](err); !ok || strings.Contains(err.Error(), "\n") {
			t.Fatalf("got %v, want a refusal of one line with %q", err, words)
		}
		assert.Contains(t, err.Error(), words...)
	}
	refused(write("b.tar", false), "no store")
	m.Start().Complete(drover.Request{ID: "m", Prompt: "hello"})
	m.Stop()

	m.Write("b.tar", "precious")
	refused(write("b.tar", false), "exists", "--force")
	assert.Equal(t, "precious", m.Read("b.tar"))
	refused(write(m.Home.Store(), true), "own files")
	refused(write(".", true), "not a plain file")
	refused(write("missing/b.tar", false), "cannot write in")
	assert.NoError(t, write("b.tar", true))

	whole := m.Read("b.tar")
	refused(restore("precious"), "not a backup that")
	refused(restore(whole[:len(whole)/2]), "cut short")
	refused(restore(strings.ReplaceAll(whole, "hello", "jello")), "checksums")
	for _, pattern := range []string{m.Path(".drover-*"), filepath.Join(m.Home.Dir, ".restore-*"), filepath.Join(m.Home.Dir, "replaced-*")} {
		assert.Equal(t, nil, assert.Must(filepath.Glob(pattern)))
	}
	assert.Equal(t, "echo: hello", m.Start().Wait(drover.OutcomeCompleted, "m").Text)
}

func TestARestoredReviewWaitsForAResume(t *testing.T) {
	a := daemontest.NewAuthor(t, reviewtest.Cast{Reviewer: "gate reviewer; clean"})
	id, file := a.Begin(drover.ReviewRequest{}), filepath.Join(a.Stage, "b.tar")
	a.AwaitGate("reviewer")
	assert.Must(backup.Write(a.Context(), a.Home, file, false))
	a.Stop()
	a.OpenGate("reviewer")
	assert.Must(backup.Restore(a.Context(), a.Home, file, true))
	a.Start()

	assert.Contains(a, string(a.AwaitVerdict(id, drover.VerdictNone).Detail), "may have gone on since")
	assert.Equal(a, reviewtest.PromptCounts{"correctness": 1}, a.Asked())
	assert.Must(a.Client.ResumeReview(a.Context(), id, drover.Budget{}))
	a.AwaitVerdict(id, drover.VerdictClean)
}
