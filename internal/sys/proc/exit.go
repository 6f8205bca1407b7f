package proc

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	tailBytes    = 4096
	summaryLines = 5
	summaryChars = 400
)

// An Exit says how an agent ended.
type Exit struct {
	// Code is the exit status, or -1 if there is none.
	Code int
	// Signal is the signal that killed the agent, or 0.
	Signal syscall.Signal
	// Stderr is the end of what the agent and its tools wrote there, as it came.
	Stderr string
	// KeeperLost means that the keeper died first. Code and Signal are then its own.
	KeeperLost bool
	// Survivors means that some process outlasted SIGKILL: it belongs to
	// another user, or is stuck in the kernel.
	Survivors bool
}

func exitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: -1, Signal: status.Signal()}
	}
	return Exit{Code: status.ExitStatus()}
}

// String returns one short, printable line.
func (e Exit) String() string {
	var s string
	switch name := unix.SignalName(e.Signal); {
	case name != "":
		s = "killed by " + name
	case e.Signal != 0:
		s = fmt.Sprintf("killed by signal %d", int(e.Signal))
	case e.Code < 0:
		s = "no exit status"
	default:
		s = fmt.Sprintf("exit status %d", e.Code)
	}
	if e.KeeperLost {
		s = "lost its keeper (" + s + ")"
	}
	if e.Survivors {
		s += ", leaving a process that could not be ended"
	}
	if summary := lastLines(e.Stderr); summary != "" {
		s += ": " + summary
	}
	return s
}

// lastLines joins as many of the last lines as fit in a summary.
func lastLines(stderr string) string {
	var lines []string
	room := summaryChars
	for _, line := range slices.Backward(strings.Split(stderr, "\n")) {
		line = text.Line(ansi.Strip(line), summaryChars)
		if line == "" {
			continue
		}
		if room -= utf8.RuneCountInString(line); room < 0 || len(lines) == summaryLines {
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return strings.Join(lines, " ")
}

// A tail keeps the last tailBytes that were written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	last := p[max(0, len(p)-tailBytes):]
	*t = append(slices.Delete(*t, 0, max(0, len(*t)+len(last)-tailBytes)), last...)
	return len(p), nil
}
