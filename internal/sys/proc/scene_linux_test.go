package proc

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc/family"
)

// hang is how long a test waits for what should take a moment.
const hang = 30 * time.Second

// A tool is a script that says "ready" once it is as hard to end as it gets.
// None outlives a failed test for long.
type tool struct{ name, script string }

// markedTools can be found without a keeper.
var markedTools = []tool{
	{"child", `sh -c 'echo ready; exec sleep 60' &`},
	{"new session", `setsid sh -c 'echo ready; exec sleep 60' &`},
	{"double fork", `(setsid sh -c 'sleep 60 & echo ready' &) &`},
	{"deaf", `setsid sh -c 'trap "" TERM HUP; echo ready; sleep 60' &`},
	{"stopped", `setsid sh -c 'sleep 60 & kill -STOP $!; echo ready; wait' &`},
	{"forking", `setsid sh -c 'trap "" TERM; echo ready; while [ -p lifeline ]; do setsid sleep 60 & sleep 0.02; done' &`},
	{"unmarked child of a marked one", `setsid sh -c 'env -i sh -c "trap \"\" TERM; echo ready; sleep 60"; :' &`},
	{"odd name", `cp /bin/sh 'a) Z 1 1 1 ('; setsid './a) Z 1 1 1 (' -c 'echo ready; sleep 60; :' &`},
}

// elusiveTools need a subreaper.
var elusiveTools = []tool{
	{"unmarked orphan", `(env -i setsid sh -c 'sleep 60 & echo ready' &) &`},
	{"changing pids", `echo '[ -p lifeline ] && { sh hop & }' >hop; setsid sh -c 'trap "" TERM; sh hop; echo ready' &`},
	{"changing sessions", `echo '[ -p lifeline ] && { setsid sh hop & }' >hop; sh -c 'trap "" TERM; sh hop; echo ready' &`},
}

// A scene is a folder with a FIFO that every process of an agent holds open,
// which tells whether any lives without trusting the code under test.
type scene struct {
	*testing.T
	dir      string
	lifeline *os.File
}

func newScene(t *testing.T) scene {
	t.Parallel()
	dir := t.TempDir()
	assert.NoError(t, syscall.Mkfifo(dir+"/lifeline", 0o600))
	lifeline, err := os.OpenFile(dir+"/lifeline", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	assert.NoError(t, err)
	t.Cleanup(func() { _ = lifeline.Close() })
	return scene{t, dir, lifeline}
}

// agent is a script that starts a tool and exits after one line of input.
func agent(tool string) string {
	return "exec 9>lifeline\n" + tool + "\nread line || exec sleep 60"
}

func (s scene) start(tool string, tracker *Tracker) *Process {
	s.Helper()
	spec := shell(s.dir, agent(tool))
	spec.Tracker = tracker
	p := start(s.T, spec)
	s.awaitReady(bufio.NewReader(p.Stdout))
	return p
}

// startOwner runs the agent under a daemon of its own.
func (s scene) startOwner(tool string) (owner *exec.Cmd, keeper family.Identity) {
	s.Helper()
	owner = exec.Command("/proc/self/exe")
	owner.Dir, owner.Env, owner.Stderr = s.dir, []string{ownerVariable + "=" + agent(tool)}, os.Stderr
	_, err := owner.StdinPipe()
	assert.NoError(s.T, err)
	stdout, err := owner.StdoutPipe()
	assert.NoError(s.T, err)
	assert.NoError(s.T, owner.Start())
	s.Cleanup(func() { kill(owner) })

	lines := bufio.NewReader(stdout)
	line, _ := lines.ReadString('\n')
	pid, err := strconv.Atoi(strings.TrimSpace(line))
	assert.NoError(s.T, err)
	e, _ := family.LookUp(pid)
	s.awaitReady(lines)
	return owner, e.Identity
}

func (s scene) awaitReady(stdout *bufio.Reader) {
	s.Helper()
	if line, err := stdout.ReadString('\n'); line != "ready\n" || !s.alive() {
		s.Fatalf("the tool did not start: %q, %v", line, err)
	}
}

func (s scene) alive() bool {
	conn, err := s.lifeline.SyscallConn()
	assert.NoError(s.T, err)
	var n int
	assert.NoError(s.T, conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), make([]byte, 1)) }))
	return n != 0
}

func (s scene) wantGone() {
	s.Helper()
	if s.alive() {
		s.Error("a process is left")
	}
}

func (s scene) awaitGone() {
	s.Helper()
	assert.NoError(s.T, s.lifeline.SetReadDeadline(time.Now().Add(hang)))
	if _, err := io.ReadAll(s.lifeline); err != nil {
		s.Error("a process is left")
	}
}

func (s scene) openTracker() *Tracker {
	s.Helper()
	tracker, err := OpenTracker(s.Context(), s.dir+"/tracker")
	assert.NoError(s.T, err)
	s.Cleanup(func() { _ = tracker.Close() })
	return tracker
}

// bystander starts an unrelated process, which must still answer when the test ends.
func (s scene) bystander(env ...string) family.Identity {
	cat := exec.Command("cat")
	cat.Dir, cat.Env = s.dir, append([]string{"LC_ALL=C"}, env...)
	stdin, err := cat.StdinPipe()
	assert.NoError(s.T, err)
	assert.NoError(s.T, cat.Start())
	s.Cleanup(func() {
		_ = stdin.Close()
		if err := cat.Wait(); err != nil {
			s.Errorf("the bystander was harmed: %v", err)
		}
	})
	e, _ := family.LookUp(cat.Process.Pid)
	return e.Identity
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func forEach(t *testing.T, tools []tool, test func(s scene, tool string)) {
	t.Parallel()
	for _, tool := range tools {
		t.Run(tool.name, func(t *testing.T) {
			s := newScene(t)
			s.bystander()
			test(s, tool.script)
		})
	}
}
