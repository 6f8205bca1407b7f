package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/checkpoint"
	"github.com/drover-sh/drover/internal/home"
	"github.com/drover-sh/drover/internal/worktree"
)

// An Ephemeral is a private daemon with a temporary store. It is a process of its
// own, so that it can clear up after a command that is killed.
type Ephemeral struct {
	Home home.Home
	// leash is the daemon's stdin, whose end tells it to go.
	leash  *os.File
	exited <-chan error
}

// StartEphemeral uses the settings of a person's own home, and none of its records.
func StartEphemeral(ctx context.Context, own home.Home) (*Ephemeral, error) {
	dir, err := makePrivateHome(own)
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
		return nil, errors.Join(err, removeHome(home.Home{Dir: dir}))
	}
	return e, nil
}

// madeFile names the outermost folder that was made to hold a private home.
const madeFile = "made"

// makePrivateHome prefers the person's state folder to the temp folder, which agents may write.
func makePrivateHome(own home.Home) (string, error) {
	// Another command may remove the parent at any moment, if that is empty.
	for tries := 0; own.Dir != "" && tries < 3; tries++ {
		made := own.Ephemeral()
		for worktree.Missing(filepath.Dir(made)) {
			made = filepath.Dir(made)
		}
		if os.MkdirAll(own.Ephemeral(), 0o700) != nil {
			continue
		}
		if dir, err := os.MkdirTemp(own.Ephemeral(), ""); err == nil {
			_ = os.WriteFile(filepath.Join(dir, madeFile), []byte(made), 0o600) // Without it, empty folders stay.
			return dir, nil
		}
	}
	return os.MkdirTemp("", "drover-")
}

// Harmful lists the messages for whose sake the home is kept after [Ephemeral.End].
func (e *Ephemeral) Harmful() []drover.MessageID { return checkpoint.New(e.Home).Harmful() }

// End returns once the daemon, its agents and its store are gone.
func (e *Ephemeral) End() error {
	e.leash.Close()
	<-e.exited
	return removeHome(e.Home) // A daemon that crashed has not.
}

// ServeEphemeral is [Serve] until leash ends, and then leaves nothing but work.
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

// removeHome spares the only copy of any work: a worktree that holds some, and all of
// a home whose checkpoints have what a message removed.
func removeHome(h home.Home) error {
	if len(checkpoint.New(h).Harmful()) > 0 {
		return nil
	}
	made, _ := os.ReadFile(filepath.Join(h.Dir, madeFile))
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
	for dir := filepath.Dir(h.Dir); len(made) > 0 && len(dir) >= len(made) && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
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
