package e2e_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestTenFirstCommandsStartOneDaemon(t *testing.T) {
	u := newScriptedUser(t)
	var runs []*command
	for i := range 10 {
		runs = append(runs, u.start("run", fmt.Sprint("task ", i)))
	}
	for i, run := range runs {
		assert.Equal(u, fmt.Sprintf("echo: task %d\n", i), run.ends(0).stdout.String())
	}
	assert.Equal(u, 1, strings.Count(u.daemonLog(), "daemon started"))
	u.refuses(1, []string{"serve"}, "already running", "daemon stop")
}

func TestTheSocketIsTheOwnersAloneWhereverTheHomeIs(t *testing.T) {
	for name, subfolder := range map[string]string{"short": "h", "too long for a socket": strings.Repeat("long ", 40)} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.home = filepath.Join(u.home, subfolder)
			assert.NoError(u, os.Mkdir(u.home, 0o755))
			u.useScripted("")
			u.exits(0, "run", "hello")
			for _, path := range []string{u.daemon().Socket, filepath.Join(u.home, "drover.db"), filepath.Join(u.home, "drover.db-wal")} {
				info, err := os.Stat(path)
				assert.NoError(u, err)
				assert.Equal(u, fs.FileMode(0o600), info.Mode().Perm())
			}
		})
	}
}

func TestFilesFollowXDGWithoutAHome(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "DROVER_HOME=", "XDG_CONFIG_HOME="+u.box.Home)
	u.useScripted("")
	u.exits(0, "run", "hello")
	assert.Equal(u, filepath.Join(u.box.Home, ".local/state/drover/drover.sock"), u.daemon().Socket)
}

func TestRunRidesOutACrash(t *testing.T) {
	u := newScriptedUser(t)
	run := u.start("run", "-s", "s", "task\n!tool read marker\n!hang\n!say done")
	run.await(run.stderr, "› read marker")
	u.exits(0, "send", "-s", "s", "--id", "queued", "queued")
	u.killDaemon()

	assert.Equal(u, "done\n", run.ends(0).stdout.String())
	assert.Equal(u, 1, strings.Count(run.stderr.String(), "marker"))
	u.exits(0, "wait", "queued")
	assert.Equal(u, []string{"task", "continue", "queued"}, u.received())
}

func TestRunNeverUndoesAStop(t *testing.T) {
	u := newScriptedUser(t)
	run := u.start("run", "--json", "!tool read marker\n!hang\n!say done")
	run.await(run.stderr, "› read marker")
	u.exits(0, "daemon", "stop")
	run.await(run.stderr, "The daemon was stopped")
	assert.Equal(u, false, u.daemon().Running)

	serve := u.start("serve")
	m := decode[drover.Message](run.ends(0))
	assert.Equal(u, []any{"done", 0}, []any{m.Text, m.Continues})
	assert.NoError(u, serve.Process.Signal(syscall.SIGTERM))
	serve.ends(0)
}

func TestTheDaemonKeepsNoneOfItsStartersFiles(t *testing.T) {
	u := newScriptedUser(t)
	reader, writer, err := os.Pipe()
	assert.NoError(u, err)
	defer reader.Close()
	send := u.command("run", "hello")
	send.ExtraFiles = []*os.File{nil, nil, writer}
	send.begin().ends(0)
	assert.NoError(u, errors.Join(writer.Close(), reader.SetReadDeadline(time.Now().Add(patience))))
	_, err = io.ReadAll(reader)
	assert.NoError(u, err)
}

func TestASignalWhileTheDaemonIsStoppedSaysThatTheWorkGoesOn(t *testing.T) {
	u := newScriptedUser(t)
	run := u.start("run", "--id", "m", "!tool read marker\n!hang")
	run.await(run.stderr, "› read marker")
	u.exits(0, "daemon", "stop")
	assert.NoError(u, run.Process.Signal(syscall.SIGTERM))
	assert.Contains(u, run.ends(5).stderr.String(), "not cancelled", "drover cancel m")
	assert.Equal(u, false, u.daemon().Running)
}

func TestRestartLetsAToolFinishAndSpendsNoContinue(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "continue", "off")
	run := u.start("run", "--json", "task\n!run touch began; until test -e go; do sleep 0.02; done; echo whole >> result\n!hang\n!say done")
	u.awaitFile("began")
	old := u.daemon().PID
	restart := u.start("daemon", "restart")
	restart.await(restart.stderr, "running tool calls")
	u.write("go", "")
	restart.ends(0)

	m := decode[drover.Message](run.ends(0))
	assert.Equal(u, []any{"done", 0, "whole\n", true}, []any{m.Text, m.Continues, u.read("result"), u.daemon().PID != old})
	assert.Equal(u, []string{"task", "continue"}, u.received())
}

func TestARestartGivesWayToCtrlCAndToAStop(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "send", "!run touch began; sleep 600")
	u.awaitFile("began")
	old := u.daemon()
	waitingRestart := func() *command {
		restart := u.start("daemon", "restart")
		restart.await(restart.stderr, "running tool calls")
		return restart
	}

	restart := waitingRestart()
	assert.NoError(u, restart.Process.Signal(syscall.SIGINT))
	assert.Contains(u, restart.ends(1).stderr.String(), "called off")
	assert.Equal(u, old, u.daemon())
	u.exits(0, "run", "other work")

	restart = waitingRestart()
	u.exits(0, "daemon", "stop")
	assert.Contains(u, restart.ends(2).stderr.String(), "called off")
	assert.Equal(u, false, u.daemon().Running)
}

func TestAnAgentCannotRestartTheDaemonAwayFromUnderItself(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "run", "--policy", "open", fmt.Sprintf("!run %s daemon restart 2> said", u.program))
	assert.Contains(u, u.read("said"), "restart from outside")
}
