// Package home says where drover keeps its files.
package home

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// A Home is one store with its configuration.
type Home struct {
	// Dir holds all state. It is absolute and free of symlinks, so that every
	// spelling of it leads to the same daemon.
	Dir    string
	Config string
}

// Find returns the home that the environment names: DROVER_HOME, or else the
// XDG folders.
func Find() (Home, error) {
	if dir := os.Getenv("DROVER_HOME"); dir != "" {
		return At(dir)
	}
	state, err := xdg("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return Home{}, err
	}
	config, err := xdg("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return Home{}, err
	}
	return Home{Dir: Resolve(state), Config: filepath.Join(config, "config.toml")}, nil
}

// At returns the home that keeps everything in one folder.
func At(dir string) (Home, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Home{}, fmt.Errorf("cannot locate drover's home: %w; set DROVER_HOME to an absolute path", err)
	}
	dir = Resolve(dir)
	return Home{Dir: dir, Config: filepath.Join(dir, "config.toml")}, nil
}

func xdg(variable, fallback string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "drover"), nil
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", errors.New("HOME is not set, so drover has nowhere to keep its state; set HOME or DROVER_HOME")
	}
	return filepath.Join(dir, fallback, "drover"), nil
}

// Resolve follows the symlinks in as much of an absolute path as exists.
func Resolve(path string) string {
	path = filepath.Clean(path)
	// Most paths in a sandbox's profile do not exist, and one look costs less than a walk.
	if _, err := os.Lstat(path); !errors.Is(err, os.ErrNotExist) {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Create makes the state folder, for its owner only.
func (h Home) Create() error {
	if err := os.MkdirAll(h.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot create drover's home: %w; set DROVER_HOME to a folder that you can write to", err)
	}
	return nil
}

// Store is the SQLite database.
func (h Home) Store() string { return filepath.Join(h.Dir, "drover.db") }

// GoodConfig is the daemon's copy of the last config that it could use.
func (h Home) GoodConfig() string { return filepath.Join(h.Dir, "config.last-good") }

// Log is where a daemon in the background writes.
func (h Home) Log() string { return filepath.Join(h.Dir, "daemon.log") }

// Environments is the folder of the environments that open work needs.
func (h Home) Environments() string { return filepath.Join(h.Dir, "env") }

// Keys is the folder of the keys that sign tokens and receipts.
func (h Home) Keys() string { return filepath.Join(h.Dir, "keys") }

// Reviews has a folder for each open review, with its checkouts.
func (h Home) Reviews() string { return filepath.Join(h.Dir, "reviews") }

// Worktrees has the checkouts of the sessions that have their own.
func (h Home) Worktrees() string { return filepath.Join(h.Dir, "worktrees") }

// Checkouts is the folder of drover's records of its worktrees and of reviews' checkouts.
func (h Home) Checkouts() string { return filepath.Join(h.Dir, "checkouts") }

// Kept has the files of removed checkouts that no commit holds.
func (h Home) Kept() string { return filepath.Join(h.Dir, "kept") }

// Clones has the repositories that sessions named by their URL.
func (h Home) Clones() string { return filepath.Join(h.Dir, "clones") }

// Checkpoints has what the person's folders held before and after each message.
func (h Home) Checkpoints() string { return filepath.Join(h.Dir, "checkpoints") }

// Ephemeral has the private home of each command that runs with --ephemeral.
func (h Home) Ephemeral() string { return filepath.Join(h.Dir, "ephemeral") }

// FleetMark names the host that this home is, once it has joined a fleet.
func (h Home) FleetMark() string { return filepath.Join(h.Dir, "fleet") }

// Schedules is the folder of the environments that schedules were added in.
func (h Home) Schedules() string { return filepath.Join(h.Dir, "schedules") }

// Attached has a lock for each session that a person has attached to.
func (h Home) Attached() string { return filepath.Join(h.Dir, "attached") }

// PagePort has the port of the web page while that is open.
func (h Home) PagePort() string { return filepath.Join(h.Dir, "ui.port") }

// Prompts is the folder of the person's own prompts for reviews.
func (h Home) Prompts() string { return filepath.Join(filepath.Dir(h.Config), "prompts") }

// ServiceEnv has the variables that a service's own file must not hold.
func (h Home) ServiceEnv() string { return filepath.Join(filepath.Dir(h.Config), "service.env") }

// DaemonLock is held by the one daemon of this home, for as long as it lives.
func (h Home) DaemonLock() string { return filepath.Join(h.Dir, "daemon.lock") }

// StartLock is held by the one command that is starting a daemon.
func (h Home) StartLock() string { return filepath.Join(h.Dir, "start.lock") }

// AgentsLock is held for as long as any agent of a daemon lives.
func (h Home) AgentsLock() string { return filepath.Join(h.Dir, "agents.lock") }

// StopMark exists when the last daemon was stopped on purpose.
func (h Home) StopMark() string { return filepath.Join(h.Dir, "stopped") }

// TaskEnvironments holds the environments of tasks that drover may check, review or land by itself.
func (h Home) TaskEnvironments() string { return filepath.Join(h.Dir, "tasks") }

// IssueEnvironments holds the environments with which issues are watched.
func (h Home) IssueEnvironments() string { return filepath.Join(h.Dir, "issues") }

// Checks holds the checkouts in which commits are checked. Each lasts for one check.
func (h Home) Checks() string { return filepath.Join(h.Dir, "checks") }
