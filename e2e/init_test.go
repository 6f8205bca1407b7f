package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestInitWritesTermsThatDoctorChecksAndATaskRunsUnder(t *testing.T) {
	a := newWorker(t, "")
	a.Repo.CommitFile("sub/file", "")
	a.write(".env", "GREETING=hello\n")
	assert.Contains(a, a.exits(0, "init", "-C", "sub").stdout.String(), ".env", "once you commit it")
	written := a.read(".drover.toml")
	assert.Contains(a, a.exits(0, "doctor").stdout.String(), "not committed")
	a.Repo.CommitFile(".drover.toml", written)
	assert.Lacks(a, a.exits(0, "doctor").stdout.String(), "not committed", "differs", "ignored")

	a.write(".drover.toml", "[task]\npolicy = 'open'\nverify = 'no-such-program test'")
	assert.Contains(a, a.exits(1, "doctor").stdout.String(), "differs", "task.policy", `"no-such-program"`)
	a.write(".drover.toml", "[task]\nlands = 'merge'")
	assert.Contains(a, a.exits(2, "doctor").stdout.String(), ".drover.toml:2")
	assert.Contains(a, a.exits(2, "init").stderr.String(), "--force")
	assert.Contains(a, a.read(".drover.toml"), "lands")
	a.exits(0, "init", "--force")
	assert.Equal(a, written, a.read(".drover.toml"))
	assert.Equal(a, false, a.daemon().Running)

	file := filepath.Join(a.Stage, "greet.md")
	a.write(file, "---\nbase: nowhere\n---\nGreet")
	assert.Contains(a, a.exits(2, "run", "-f", file).stderr.String(), "greet.md:2", "nowhere")
	a.write(file, "---\nreview: false\nverify: grep hello .env\ndeadline: 1h\n---\nGreet\n!run echo hi > greeting")
	first := a.message(0, "run", "-f", file)
	assert.Equal(a, "drover/greet", first.Branch.Name)
	assert.Equal(a, first.ID, a.message(0, "send", "-f", file).ID)
}
