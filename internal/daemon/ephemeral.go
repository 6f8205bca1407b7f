package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/drover-sh/drover/internal/home"
)

// An Ephemeral is a private daemon with a temporary store. It is a process of its
// own, so that it can clear up after a command that is killed.
type Ephemeral struct {
	Home home.Home
	// leash is the daemon's stdin, whose end tells it to go.
	leash  *os.File
	exited <-chan error
}

// StartEphemeral uses the settings of a person's own home, and nothing else of it.
func StartEphemeral(ctx context.Context, own home.Home) (*Ephemeral, error) {
	dir, err := os.MkdirTemp("", "drover-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary store (%w); check TMPDIR", err)
	}
	e := &Ephemeral{}
	var held *os.File
	if e.Home, err = home.At(dir); err == nil {
		held, e.leash, err = os.Pipe()
	}
	if err == nil {
		e.Home.Config = cmp.Or(own.Config, e.Home.Config)
		e.exited, err = spawn(ctx, e.Home, held)
		held.Close()
	}
	if err != nil {
		e.leash.Close()
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return e, nil
}

// End returns once the daemon, its agents and its store are gone.
func (e *Ephemeral) End() error {
	e.leash.Close()
	<-e.exited
	return removeHome(e.Home) // A daemon that crashed has not.
}

// ServeEphemeral is [Serve] until leash ends, and then leaves nothing but branches.
func ServeEphemeral(ctx context.Context, opts Options, leash io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, leash) // However it ends, the command is gone.
		stop()
	}()
	opts.ephemeral = true
	return errors.Join(Serve(ctx, opts), removeHome(opts.Home))
}

// removeHome spares a worktree that holds the only copy of some work.
func removeHome(h home.Home) error {
	entries, _ := os.ReadDir(h.Dir)
	var err error
	for _, entry := range entries {
		if path := filepath.Join(h.Dir, entry.Name()); path != h.Worktrees() && path != h.Reviews() {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	for _, ifEmpty := range []string{h.Worktrees(), h.Reviews(), h.Dir} {
		_ = os.Remove(ifEmpty)
	}
	return err
}

// windUp ends all work for good, which also commits it and removes its checkouts.
func (s *services) windUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUpLimit)
	defer cancel()
	reviews, err := s.reviews.List(ctx, true)
	for _, review := range reviews {
		_, stopErr := s.reviews.Stop(ctx, string(review.ID))
		err = errors.Join(err, stopErr)
	}
	status, statusErr := s.engine.Status(ctx, true)
	for _, session := range status.Sessions {
		_, closeErr := s.engine.Close(ctx, session.Name)
		err = errors.Join(err, closeErr)
	}
	return errors.Join(err, statusErr)
}
