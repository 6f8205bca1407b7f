// Package terminal runs a program under tmux, for tests that type at it and
// read its screen as a person would.
package terminal

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode"

	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

const (
	// patience only turns a hang into a failure with the screen in it.
	patience = time.Minute
	// A screen gives no signal, so it is looked at this often.
	glance = 50 * time.Millisecond
	// deafness is how long a key may have no effect before it is pressed again.
	deafness = 5 * time.Second
)

// outlive keeps the window open, since tmux can drop the last output of a program that ends.
const outlive = `trap : INT QUIT; "$@"; printf '\n[exit %d]\n' $?; while read -r line; do :; done`

var exitMark = regexp.MustCompile(`\[exit (\d+)\]`)

// A Terminal is one window of a tmux server of its own. Like [testing.T.Fatal],
// its methods belong on the test's goroutine.
type Terminal struct {
	t            testing.TB
	tmux, socket string
	env          []string
}

// Start runs a program in the box's work folder until the test ends. env is
// its whole environment, but for the variables that describe the terminal. If
// tmux is not installed it skips the test, or in CI fails it.
func Start(t testing.TB, box sandbox.Box, env []string, program string, args ...string) *Terminal {
	t.Helper()
	term := &Terminal{t: t, tmux: testtool.Need(t, "tmux"), env: append([]string{"LANG=C.UTF-8"}, env...)}
	dir, err := os.MkdirTemp(box.Tmp, "tmux") //nolint:usetesting // t.TempDir is too long a path for a Unix socket.
	assert.NoError(term.t, err)
	term.socket = filepath.Join(dir, "socket")

	// In the foreground the server is our child, and so can be ended by its id.
	server := term.command("-f", os.DevNull, "-D")
	assert.NoError(term.t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	if !eventually(func() bool { return term.command("-N", "set-option", "-g", "remain-on-exit", "on").Run() == nil }) {
		t.Fatal("tmux did not start; it must be version 3.2 or later")
	}

	window := []string{"new-session", "-d", "-x", "200", "-y", "100", "-c", box.Work, "-P", "-F", "#{pane_pid}", "--", "/bin/sh", "-c", outlive, "sh", program}
	pid, err := strconv.Atoi(term.run(append(window, args...)...))
	assert.NoError(term.t, err)
	t.Cleanup(func() { _ = syscall.Kill(-pid, syscall.SIGKILL) })
	return term
}

// Type types text as it is.
func (term *Terminal) Type(text string) {
	term.t.Helper()
	term.run("send-keys", "-l", "--", text)
}

// Press presses keys by their names in tmux, such as Enter, Escape and C-u.
func (term *Terminal) Press(keys ...string) {
	term.t.Helper()
	term.run(append([]string{"send-keys", "--"}, keys...)...)
}

// Submit enters a line. A program that is slow to read may take Enter for a part
// of what came before, or be deaf to it for now. So the line is pasted, which marks
// its end, and Enter is pressed until the cursor has left it.
func (term *Terminal) Submit(line string) {
	term.t.Helper()
	term.run("set-buffer", "--", line)
	term.run("paste-buffer", "-p", "-d")
	typed := func() bool {
		row := term.run("display-message", "-p", "#{cursor_y}")
		return strings.Contains(term.run("capture-pane", "-p", "-S", row, "-E", row), line)
	}
	term.AwaitMatch("the typed "+strconv.Quote(line), func(string) bool { return typed() })
	var pressed time.Time
	term.AwaitMatch("the entered "+strconv.Quote(line), func(string) bool {
		if !pressed.IsZero() && !typed() {
			return true
		}
		if time.Since(pressed) > deafness {
			term.Press("Enter")
			pressed = time.Now()
		}
		return false
	})
}

// Screen returns the text on the screen, after what has scrolled off it, without
// empty lines and trailing spaces.
func (term *Terminal) Screen() string {
	term.t.Helper()
	var screen strings.Builder
	for line := range strings.Lines(term.run("capture-pane", "-p", "-J", "-S", "-")) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			screen.WriteString(line + "\n")
		}
	}
	return screen.String()
}

// Await returns the screen once it has text.
func (term *Terminal) Await(text string) string {
	term.t.Helper()
	return term.AwaitMatch(strconv.Quote(text), func(screen string) bool { return strings.Contains(screen, text) })
}

// AwaitMatch returns the first screen that matches. what names it in a failure.
func (term *Terminal) AwaitMatch(what string, match func(screen string) bool) string {
	term.t.Helper()
	var screen string
	if !eventually(func() bool { screen = term.Screen(); return match(screen) }) {
		term.t.Fatalf("the screen never showed %s:\n%s", what, screen)
	}
	return screen
}

// AwaitExit returns the program's exit code once it has ended, as a shell gives it.
func (term *Terminal) AwaitExit() int {
	term.t.Helper()
	code, err := strconv.Atoi(exitMark.FindStringSubmatch(term.AwaitMatch("the program's end", exitMark.MatchString))[1])
	assert.NoError(term.t, err)
	return code
}

func (term *Terminal) run(args ...string) string {
	term.t.Helper()
	args = slices.Clone(args)
	for i, arg := range args {
		// A final semicolon would end tmux's own command.
		if start, found := strings.CutSuffix(arg, ";"); found {
			args[i] = start + `\;`
		}
	}
	// With -N a client never starts a server that nobody would end.
	output, err := term.command(append([]string{"-N"}, args...)...).CombinedOutput()
	if err != nil {
		term.t.Fatalf("tmux %q: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (term *Terminal) command(args ...string) *exec.Cmd {
	cmd := exec.Command(term.tmux, append([]string{"-u", "-S", term.socket}, args...)...)
	cmd.Env = term.env
	return cmd
}

func eventually(happened func() bool) bool {
	deadline, look := time.Now().Add(patience), time.NewTicker(glance)
	defer look.Stop()
	for !happened() {
		if (<-look.C).After(deadline) {
			return happened()
		}
	}
	return true
}
