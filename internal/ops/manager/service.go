// Package manager puts a home's daemon under the person's own service manager:
// systemd's user instance, or launchd.
package manager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/durable"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	// stopSeconds is how long a manager lets the daemon end its agents in order.
	stopSeconds = 60
	// restartSeconds is its pause after a crash.
	restartSeconds = 2
	toolLimit      = (stopSeconds + 15) * time.Second
	saidLength     = 300
)

// Kind is a service manager.
type Kind string

// The kinds of manager.
const (
	Systemd Kind = "systemd"
	Launchd Kind = "launchd"
)

// A Service is a daemon as its manager knows it. Its JSON is kept in the home, since
// the next command may come from a shell that would find none of this.
type Service struct {
	Kind Kind   `json:"manager"`
	Name string `json:"name"`
	// File is the unit or the property list.
	File string `json:"file"`
	// Program is the drover that it runs, and Tool is systemctl or launchctl.
	Program string `json:"program"`
	Tool    string `json:"tool"`
}

// A driver speaks to one kind of manager. Every method is safe to repeat.
type driver interface {
	// probe says why the manager cannot be used.
	probe(ctx context.Context) error
	// enable has the service start with the manager, and disable undoes that.
	enable(ctx context.Context) error
	disable(ctx context.Context) error
	// start replaces whatever process the manager has, or is about to have.
	start(ctx context.Context) error
	stop(ctx context.Context) error
	state(ctx context.Context) (State, error)
}

// State is what a manager says of a service.
type State struct {
	Enabled bool
	// PID is 0 while it has no process.
	PID int
}

func (s Service) driver() driver {
	if s.Kind == Launchd {
		return launchd{s}
	}
	return systemd{s}
}

func recordOf(h home.Home) string { return filepath.Join(h.Dir, "service.json") }

// Installed returns a home's service. One whose file a person deleted is none.
func Installed(h home.Home) (s Service, installed bool) {
	data, err := os.ReadFile(recordOf(h))
	if err != nil || json.Unmarshal(data, &s) != nil {
		return Service{}, false
	}
	if _, err := os.Stat(s.File); errors.Is(err, fs.ErrNotExist) {
		return Service{}, false
	}
	return s, true
}

// Start is for a home that has no daemon. It does not wait for one to answer.
func (s Service) Start(ctx context.Context) error { return s.driver().start(ctx) }

// Stop also calls off a restart that the manager has planned.
func (s Service) Stop(ctx context.Context) error { return s.driver().stop(ctx) }

// State asks the manager.
func (s Service) State(ctx context.Context) (State, error) { return s.driver().state(ctx) }

// Runs reports whether the service's program is this very binary.
func (s Service) Runs(binary string) bool { return sameFile(s.Program, binary) }

// Install writes and enables the service, and starts nothing.
func (p Plan) Install(ctx context.Context, h home.Home) error {
	if err := p.driver().probe(ctx); err != nil {
		return err
	}
	earlier, installed := Installed(h)
	if installed && earlier.Name == p.Name && earlier.File != p.File {
		// The manager would go on reading the file that it knows.
		p.File = earlier.File
	}
	record, err := json.Marshal(p.Service)
	if err = errors.Join(err, h.Create(), os.MkdirAll(filepath.Dir(p.File), 0o700)); err == nil {
		err = durable.WriteFile(p.File, []byte(p.Text))
	}
	if err == nil {
		err = p.driver().enable(ctx)
	}
	if err == nil {
		err = durable.WriteFile(recordOf(h), record)
	}
	if err != nil && !installed {
		_ = p.Remove(context.WithoutCancel(ctx), h) // The first error is the one to mend.
	}
	return err
}

// ErrUntold means that a service's files are gone, and its manager could not be told.
var ErrUntold = errors.New("the service is removed, but its manager was not told")

// Remove stops the service and deletes it. It must work where the manager does not,
// since it is the way back to a daemon that commands start.
func (s Service) Remove(ctx context.Context, h home.Home) error {
	untold := errors.Join(s.Stop(ctx), s.driver().disable(ctx))
	for _, path := range []string{s.File, recordOf(h)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if s.Kind == Systemd && untold == nil {
		untold = systemd{s}.reload(ctx)
	}
	if untold != nil {
		return fmt.Errorf("%w (%s)", ErrUntold, text.Line(untold.Error(), saidLength))
	}
	return nil
}

// run returns what a tool printed, or an error with what it said.
func run(ctx context.Context, tool string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, toolLimit)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = "/", &stdout, &stderr, time.Second
	if os.Getenv("XDG_RUNTIME_DIR") == "" {
		// cron and su leave it out, and systemctl finds the person's manager by it.
		cmd.Env = append(os.Environ(), fmt.Sprint("XDG_RUNTIME_DIR=/run/user/", os.Getuid()))
	}
	if err := cmd.Run(); err != nil {
		said := strings.TrimRight(text.Line(stderr.String(), saidLength), ".")
		if said == "" {
			said = err.Error()
		}
		return "", fmt.Errorf("`%s %s` failed: %s", filepath.Base(tool), strings.Join(args, " "), said)
	}
	return stdout.String(), nil
}

func sameFile(a, b string) bool {
	one, oneErr := os.Stat(a)
	other, otherErr := os.Stat(b)
	return oneErr == nil && otherErr == nil && os.SameFile(one, other)
}
