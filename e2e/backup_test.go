package e2e_test

import (
	"archive/tar"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestARestoreRunsNothingTwice(t *testing.T) {
	u := newScriptedUser(t)
	u.program, u.env = plainBinary(), append(u.env, "MY_KEY=hunter2")
	u.exits(0, "run", "-s", "done", "--id", "done", "done")
	token := u.token("ci", "--scope", "read")
	u.saveTrail("done")
	u.exits(0, "schedule", "add", "nightly", "--every", "24h", "scheduled")
	u.exits(0, "send", "-s", "s", "--id", "running", "running\n!say begun\n!await go")
	u.exits(0, "send", "-s", "s", "--id", "queued", "--if-busy", "queue", "queued")
	u.sees("s", `"text":"begun"`)

	u.exits(0, "backup", "b.tar")
	info, err := os.Stat(u.path("b.tar"))
	assert.NoError(u, err)
	assert.Equal(u, []any{fs.FileMode(0o600), false}, []any{info.Mode().Perm(), strings.Contains(u.read("b.tar"), "hunter2")})
	var names []string
	for archive := tar.NewReader(strings.NewReader(u.read("b.tar"))); ; {
		header, err := archive.Next()
		if err != nil {
			break
		}
		names = append(names, header.Name)
	}
	assert.Equal(u, []string{"backup.json", "drover.db", "keys/audit.pem", "keys/token.pem"}, names)

	u.write("go", "")
	u.exits(0, "wait", "queued")
	cursor := u.lastCursor("s")
	u.refuses(2, []string{"restore", "--force", "b.tar"}, "daemon stop")
	u.exits(0, "daemon", "stop")
	u.refuses(2, []string{"restore", "b.tar"}, "has a store already")
	replaced := decode[struct{ Replaced string }](u.exits(0, "restore", "--force", "--json", "b.tar")).Replaced
	assert.Equal(u, true, u.exists(filepath.Join(replaced, "drover.db")))

	for _, id := range []string{"running", "queued"} {
		assert.Contains(u, string(u.message(5, "wait", id).StopDetail), "may have run since")
	}
	assert.Equal(u, []any{drover.SessionPaused, true}, []any{u.session("status", "s").State, u.lastCursor("s") > cursor})
	assert.Contains(u, u.exits(0, "schedule", "list").stdout.String(), "restored from a backup")
	u.with("DROVER_TOKEN="+token).exits(0, "show", "done")
	u.saveAudit("key", "key")
	u.saveAudit("events", "export", "done")
	u.verifyTrail(0)

	// Only the first daemon takes the store for a backup.
	u.exits(0, "schedule", "resume", "nightly")
	u.exits(0, "daemon", "restart")
	assert.Equal(u, false, decode[[]drover.Schedule](u.exits(0, "schedule", "list", "--json"))[0].Paused)
	assert.Equal(u, []string{"done", "running", "queued"}, u.received())
	u.exits(0, "wait", string(u.message(0, "retry", "queued").ID))
	assert.Equal(u, []string{"done", "running", "queued", "queued"}, u.received())
}

func TestTheStoreOfAKilledDaemonIsBackedUpWithoutANewOne(t *testing.T) {
	u := newScriptedUser(t)
	u.program = plainBinary()
	u.exits(0, "run", "--id", "m", "hello")
	u.killDaemon()

	u.write("b.tar", "precious")
	u.refuses(2, []string{"backup", "b.tar"}, "exists", "--force")
	u.exits(0, "backup", "--force", "b.tar")
	assert.Equal(u, false, u.daemon().Running)

	u.home = filepath.Join(u.box.Home, "new")
	u.exits(0, "restore", "b.tar")
	assert.Equal(u, "echo: hello", u.message(0, "show", "m").Text)
}
