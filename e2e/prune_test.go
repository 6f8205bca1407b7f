package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func (u *user) prune(flags ...string) drover.PruneReport {
	u.Helper()
	return decode[drover.PruneReport](u.exits(0, append([]string{"prune", "--json", "--older-than", "0s"}, flags...)...))
}

func (u *user) lastCursor(session string) (cursor int64) {
	u.Helper()
	for line := range strings.Lines(u.exits(0, "log", session, "--json").stdout.String()) {
		var event drover.Event
		assert.NoError(u, json.Unmarshal([]byte(line), &event))
		_, err := fmt.Sscan(string(event.Cursor), &cursor)
		assert.NoError(u, err)
	}
	return cursor
}

func TestAPrunedSessionLeavesItsHeadOnRecordAndItsNameFree(t *testing.T) {
	u := newScriptedUser(t)
	u.program = plainBinary()
	u.write("large.txt", strings.Repeat("0123456789\n", 200_000))
	u.exits(0, "run", "-s", "old", "--id", "m", "--attach", "large.txt", "task\n!say done")
	u.exits(0, "run", "-s", "idle", "hello")
	u.exits(0, "close", "old")
	cursor := u.lastCursor("old")
	receipt := decode[drover.AuditReceipt](u.exits(0, "audit", "receipt", "old"))

	u.refuses(2, []string{"prune", "--older-than", "-1d"}, "not a duration")
	assert.Contains(u, u.exits(0, "prune", "--idle").stdout.String(), "Removed 0 sessions")
	assert.Equal(u, []string{"idle", "old"}, u.prune("--dry-run", "--idle").Sessions)
	report := u.prune()
	assert.Equal(u, []any{[]string{"old"}, 1, ""}, []any{report.Sessions, report.Idle, report.Warning})
	info, err := os.Stat(filepath.Join(u.home, "drover.db"))
	assert.NoError(u, err)
	assert.Equal(u, []bool{true, true}, []bool{report.BytesBefore > 2e6, info.Size() < 5e5})
	u.refuses(2, []string{"show", "m"}, "No message")

	export := u.saveTrail("--daemon")
	u.verifyTrail(0)
	assert.Equal(u, []string{"pruned removed"}, u.trailWords(export))
	assert.Contains(u, export, `"name":"old"`, fmt.Sprintf(`"trail_hash":%q,"trail_length":%d`, receipt.Head, receipt.Length))

	u.exits(0, "run", "-s", "old", "--id", "m", "another")
	assert.Equal(u, true, u.lastCursor("old") > cursor)
	u.saveTrail("old")
	u.verifyTrail(0)
}

func TestPruningSparesWhatIsStillNeeded(t *testing.T) {
	a := newWorker(t, "")
	a.exits(0, "run", "-s", "clean", "--worktree", "!run echo 1 > work.txt")
	a.exits(0, "run", "-s", "dirty", "--worktree", "hello")
	a.write(filepath.Join(a.home, "worktrees/dirty/notes.txt"), "by hand")
	a.exits(0, "run", "-s", "nightly", "hello")
	a.exits(0, "schedule", "add", "deps", "--every", "24h", "-s", "nightly", "hello")
	a.exits(0, "run", "-s", "before", "--id", "first", "hello")
	a.exits(0, "send", "-s", "busy", "!hang")
	a.sees("busy", `"type":"handover"`)
	a.exits(0, "send", "-s", "busy", "--id", "second", "--if-busy", "queue", "--after", "first", "hello")
	a.exits(1, "run", "-s", "paused", "--id", "failed", "!fail 400 invalid_request_error")
	a.exits(3, "send", "-s", "never", "--after", "failed", "turned away")

	dry, report := a.prune("--idle", "--dry-run"), a.prune("--idle")
	assert.Equal(a, []any{dry.Sessions, dry.Kept}, []any{report.Sessions, report.Kept})
	assert.Equal(a, []string{"clean", "never"}, report.Sessions)
	var kept []string
	for _, spared := range report.Kept {
		kept = append(kept, spared.Session+": "+strings.ReplaceAll(spared.Reason, a.home, "~"))
	}
	assert.Equal(a, []string{
		"before: message second comes after one of its own",
		"busy: it has open work",
		"dirty: its worktree ~/worktrees/dirty may hold work (it has uncommitted changes)",
		"nightly: schedule deps sends to it",
		"paused: it waits for a person; `drover close paused` gives it up",
	}, kept)
	assert.Equal(a, drover.SessionIdle, a.session("status", "dirty").State)
	assert.Equal(a, false, a.exists(filepath.Join(a.home, "worktrees/clean")))
	assert.Contains(a, strings.Join(a.filesOf("drover/clean"), " "), "work.txt")
}

func TestAReviewIsPrunedWithItsWorkersAndAfterItsTask(t *testing.T) {
	a := newAuthor(t, cast{reviewer: "clean"})
	id := a.message(0, "send", "-s", "task", "--review", "echo two >> app.txt; echo Done.").Review
	a.reviewFrom(0, "wait", string(id))

	report := a.prune()
	assert.Equal(a, []any{[]string{}, []drover.Spared{{Review: id, Reason: "session task, whose work it reviewed, stays"}}}, []any{report.Sessions, report.Kept})
	for _, report := range []drover.PruneReport{a.prune("--idle", "--dry-run"), a.prune("--idle")} {
		assert.Equal(a, []any{[]string{"task", string(id) + ".1.correctness"}, []drover.ReviewID{id}}, []any{report.Sessions, report.Reviews})
	}
	status := decode[drover.Status](a.exits(0, "status", "--all", "--json"))
	assert.Equal(a, 0, len(status.Sessions)+len(status.Reviews))
}
