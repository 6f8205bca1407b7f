package e2e_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/ops/dist"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/version"
)

func copyProgram(from, to string) error { return exec.Command("cp", from, to).Run() }

func TestTheArchiveInstallsAndRunsATask(t *testing.T) {
	u, _ := claudeCLI(sandbox.APIKey).newUser(t, modelapi.Sequence(modelapi.Shell("echo kumquat > fruit.txt"), modelapi.Text("Written.")))
	downloads := filepath.Join(u.box.Home, "downloads")
	release := dist.Release{Root: "..", Version: builtVersion, Time: time.Now(), Contact: "<made-up@example.com>"}
	// With -trimpath, every package would be compiled once more.
	reuse := func(_ dist.Platform, path string) error { return copyProgram(shippedBinary(), path) }
	assert.NoError(u, release.Make(downloads, []dist.Platform{{OS: "linux", Arch: runtime.GOARCH}}, reuse, io.Discard))

	name := "drover_0.2.0_linux_" + runtime.GOARCH
	unpack := exec.Command("sh", "-ec", `sha256sum --strict -c SHA256SUMS; tar -xzf "$0.tar.gz"; ls "$0" "$0"/*/ "$0"/man/*`, name)
	unpack.Dir, unpack.Env = downloads, append(os.Environ(), "LC_ALL=C")
	said, err := unpack.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	assert.Contains(u, string(said), name+".tar.gz: OK", "LICENSE", "README.md", "CHANGELOG.md", "THIRD-PARTY-NOTICES", "install.md",
		"drover.bash", "_drover", "drover.fish", "drover.1", "drover-schedule-add.1")

	u.program = filepath.Join(downloads, name, "drover")
	assert.Equal(u, "drover v0.2.0 ("+runtime.Version()+", linux/"+runtime.GOARCH+")\n", u.exits(0, "--version").stdout.String())
	assert.Equal(u, builtVersion, decode[version.Build](u.exits(0, "--version", "--json")).Version)
	assert.Equal(u, u.exits(0, "completion", "zsh").stdout.String(), u.read(filepath.Join(downloads, name, "completions", "_drover")))
	assert.Equal(u, "Written.\n", u.exits(0, "run", "write the word kumquat to fruit.txt").stdout.String())
	assert.Equal(u, "kumquat\n", u.read("fruit.txt"))
}

// Codex is the agent whose every call runs the daemon's binary, as a hook.
func TestAnUpgradeUnderARunningDaemon(t *testing.T) {
	const advice = "The daemon (v0.1.0) is older than this command (v0.2.0); use `drover daemon restart` to upgrade it.\n"
	u, _ := realCLIs()[1].newUser(t, modelapi.Sequence(modelapi.Shell("touch forbidden"), modelapi.Shell("touch allowed"), modelapi.Text("done")))
	u.configure(denyTouch)
	older, installed := filepath.Join(u.box.Home, "older"), filepath.Join(u.box.Bin, "drover")
	assert.NoError(u, build(older, "v0.1.0", false))
	assert.NoError(u, copyProgram(older, installed))
	u.program = installed
	assert.Equal(u, "", u.exits(0, "status").stderr.String())

	// Whatever takes the file's place, the daemon must not run it.
	assert.NoError(u, os.Remove(installed))
	assert.NoError(u, os.WriteFile(installed, []byte("#!/bin/sh\nexit 1\n"), 0o700))
	u.program = shippedBinary()
	run := u.exits(0, "run", "--json", task)
	assert.Equal(u, 1, strings.Count(run.stderr.String(), advice))
	assert.Equal(u, []any{1, false, true}, []any{decode[drover.Message](run).Denied, u.exists("forbidden"), u.exists("allowed")})
	assert.Equal(u, false, strings.Contains(run.stdout.String(), "restart"))
	assert.Equal(u, advice, u.exits(0, "status").stderr.String())
	assert.Equal(u, "", u.exits(0, "daemon", "restart").stderr.String())
	assert.Equal(u, []any{builtVersion, ""}, []any{u.daemon().Version, u.exits(0, "status").stderr.String()})

	u.program = older
	assert.Equal(u, "", u.exits(0, "status").stderr.String())
}
