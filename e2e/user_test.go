package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// patience only turns a hang into a failure. No test waits this long to pass.
const patience = 2 * time.Minute

const quickContinues = "continue = { first_delay = '20ms', reset_margin = '0s' }\n"

// A user is a person at a fresh machine.
type user struct {
	*testing.T
	box     sandbox.Box
	home    string
	env     []string
	program string
	// standing has settings that each config begins with.
	standing string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return anotherUser(t)
}

// anotherUser is for a test with several machines.
func anotherUser(t *testing.T) *user {
	u := &user{T: t, box: sandbox.New(t), program: sandbox.InTurn(t.Name(), binary(), plainBinary())[0]}
	u.home, u.env = filepath.Join(u.box.Home, "drover"), u.box.Env()
	assert.NoError(u, os.Mkdir(u.home, 0o700))
	t.Cleanup(u.leave)
	return u
}

// newScriptedUser has the scripted agent, whose prompts spell out what it does.
func newScriptedUser(t *testing.T) *user {
	u := newUser(t)
	u.useScripted(quickContinues)
	return u
}

func (u *user) useScripted(settings string) {
	u.configure(fmt.Sprintf("%s\n[agents.scripted]\nkind = 'acp'\ncommand = [%q, 'scripted-agent', '--state', %q]\n",
		settings, plainBinary(), filepath.Join(u.box.Home, "scripted")))
}

func (u *user) configure(settings string) {
	u.write(filepath.Join(u.home, "config.toml"), u.standing+strings.TrimPrefix(settings, u.standing))
}

// economize is for a test that starts very many processes, and is about neither races nor the sandbox.
func (u *user) economize() {
	u.program, u.standing = plainBinary(), fmt.Sprintf("sandbox.mechanism = %q\n", sandbox.Cheapest())
}

// received lists the prompts that reached the scripted agent, by their first line.
func (u *user) received() []string {
	u.Helper()
	prompts, err := scripted.Prompts(filepath.Join(u.box.Home, "scripted"))
	assert.NoError(u, err)
	var lines []string
	for _, prompt := range prompts {
		line, _, _ := strings.Cut(prompt.Text, "\n")
		if strings.HasPrefix(line, "Your last turn was ended by an error") {
			line = "continue"
		}
		lines = append(lines, line)
	}
	return lines
}

func (u *user) leave() {
	u.exits(0, "daemon", "stop")
	races, _ := filepath.Glob(filepath.Join(u.box.Home, "race.*"))
	for _, path := range races {
		u.Errorf("data race:\n%s", u.read(path))
	}
	if log, err := os.ReadFile(filepath.Join(u.home, "daemon.log")); u.Failed() && err == nil {
		u.Logf("daemon.log:\n%s", log[max(0, len(log)-8000):])
	}
}

func (u *user) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.box.Work, name)
}

func (u *user) write(name, content string) {
	u.Helper()
	assert.NoError(u, os.WriteFile(u.path(name), []byte(content), 0o600))
}

func (u *user) read(name string) string {
	u.Helper()
	data, err := os.ReadFile(u.path(name))
	assert.NoError(u, err)
	return string(data)
}

// A command is drover, started and perhaps still running.
type command struct {
	*exec.Cmd
	user           *user
	stdout, stderr *output
	cancel         func()
}

func (u *user) command(args ...string) *command {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	c := &command{Cmd: exec.CommandContext(ctx, u.program, args...), user: u, stdout: newOutput(), stderr: newOutput(), cancel: cancel}
	c.Dir, c.Stdout, c.Stderr = u.box.Work, c.stdout, c.stderr
	c.Env = append([]string{"DROVER_HOME=" + u.home, "GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(u.box.Home, "race")}, u.env...)
	return c
}

func (u *user) start(args ...string) *command { return u.command(args...).begin() }

func (c *command) begin() *command {
	c.user.Helper()
	assert.NoError(c.user, c.Start())
	c.user.Cleanup(c.cancel)
	return c
}

// ends waits for the command, and checks its exit code. A signal gives -1.
func (c *command) ends(code int) *command {
	c.user.Helper()
	_ = c.Wait()
	if got := c.ProcessState.ExitCode(); got != code {
		c.user.Fatalf("drover %.200q exited %d, want %d\nstdout: %.2000s\nstderr: %.4000s", c.Args[1:], got, code, c.stdout, c.stderr)
	}
	return c
}

func (u *user) exits(code int, args ...string) *command {
	u.Helper()
	return u.start(args...).ends(code)
}

func decode[T any](c *command) T {
	c.user.Helper()
	var value T
	if err := json.Unmarshal([]byte(c.stdout.String()), &value); err != nil {
		c.user.Fatalf("drover %q printed %q: %v", c.Args[1:], c.stdout, err)
	}
	return value
}

func (u *user) message(code int, args ...string) drover.Message {
	u.Helper()
	return decode[drover.Message](u.exits(code, append(args, "--json")...))
}

func (u *user) daemon() drover.Daemon {
	u.Helper()
	return decode[drover.Daemon](u.exits(0, "daemon", "status", "--json"))
}

func (u *user) daemonLog() string {
	u.Helper()
	return u.read(filepath.Join(u.home, "daemon.log"))
}

func (u *user) killDaemon() {
	u.Helper()
	daemon := u.daemon()
	assert.Equal(u, true, daemon.Running)
	assert.NoError(u, syscall.Kill(daemon.PID, syscall.SIGKILL))
}

var loggedPrompt = regexp.MustCompile(`("type":"admission".*?"text":"|"type":"task".*?"title":")(?:\\.|[^"\\])*`)

// sees waits until a session's log has some text. A prompt does not count, nor the title
// that a task takes from it, since they name what the agent is yet to say.
func (u *user) sees(session, text string) {
	u.Helper()
	log := u.start("log", session, "-f", "--json")
	log.awaitIn(log.stdout, text, func(events string) string { return loggedPrompt.ReplaceAllString(events, "$1") })
	log.cancel()
	_ = log.Wait()
}

func (c *command) await(out *output, text string) {
	c.user.Helper()
	c.awaitIn(out, text, func(all string) string { return all })
}

func (c *command) awaitIn(out *output, text string, part func(string) string) {
	c.user.Helper()
	deadline := time.After(patience)
	for !strings.Contains(part(out.String()), text) {
		select {
		case <-out.grew:
		case <-deadline:
			c.user.Fatalf("drover %q never printed %q\nstdout: %s\nstderr: %s", c.Args[1:], text, c.stdout, c.stderr)
		}
	}
}

// eventually waits for something that gives no signal, such as a file or a pid.
func (u *user) eventually(within time.Duration, what string, happened func() bool) {
	u.Helper()
	deadline, look := time.Now().Add(within), time.NewTicker(5*time.Millisecond)
	defer look.Stop()
	for !happened() {
		if (<-look.C).After(deadline) && !happened() {
			u.Fatalf("not within %s: %s", within, what)
		}
	}
}

func (u *user) awaitFile(name string) {
	u.Helper()
	u.eventually(patience, name+" exists", func() bool { return u.exists(name) })
}

func (u *user) exists(name string) bool {
	_, err := os.Stat(u.path(name))
	return err == nil
}

type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
	grew   chan struct{}
}

func newOutput() *output { return &output{grew: make(chan struct{}, 1)} }

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	select {
	case o.grew <- struct{}{}:
	default:
	}
	return o.buffer.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}

// client starts no daemon.
func (u *user) client() *drover.Client {
	client := assert.Must(drover.NewClient(drover.Options{Home: u.home}))
	u.Cleanup(client.Close)
	return client
}
