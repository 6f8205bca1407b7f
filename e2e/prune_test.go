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
