package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// An Ephemeral is a private daemon with a temporary store. It is a process of its
// own, so that it can clear up after a command that is killed.
type Ephemeral struct {
	Home home.Home
	// leash is the daemon's stdin, whose end tells it to go.
	leash   *os.File
	exited  <-chan error
	crashed bool
}

// StartEphemeral uses the settings of a person's own home, and none of its records.
func StartEphemeral(ctx context.Context, own home.Home) (*Ephemeral, error) {
	removeExpiredHomes(own)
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
		return nil, errors.Join(err, clearHome(home.Home{Dir: dir}))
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
func (e *Ephemeral) Harmful() []drover.MessageID { return checkpoint.New(e.Home).Harmful(e.crashed) }

// End returns once the daemon, its agents and its store are gone.
func (e *Ephemeral) End() error {
	e.leash.Close()
	e.crashed = <-e.exited != nil
	return removeHome(e.Home, e.crashed) // A daemon that crashed has not.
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
	err := Serve(ctx, opts)
	return errors.Join(err, removeHome(opts.Home, err != nil))
}

// removeHome keeps for a time a home whose checkpoints have what a message removed, but never its secrets.
func removeHome(h home.Home, crashed bool) error {
	review.ForgetAll(h) // None of them can be resumed.
	if len(checkpoint.New(h).Harmful(crashed)) > 0 {
		cfg, _ := config.NewFile(h.Config).Load() // A broken file gives the defaults.
		return errors.Join(
			os.RemoveAll(h.Environments()), os.RemoveAll(h.TaskEnvironments()), os.RemoveAll(h.IssueEnvironments()), os.RemoveAll(h.Checks()),
			os.WriteFile(filepath.Join(h.Dir, expiresFile), []byte(time.Now().Add(cfg.Undo.MaxAge).Format(time.RFC3339Nano)), 0o600),
		)
	}
	return clearHome(h)
}

// expiresFile is in a private home that was kept, and says until when.
const expiresFile = "expires"

// removeExpiredHomes holds the checkpoints of private homes to the same age as all others.
func removeExpiredHomes(own home.Home) {
	if own.Dir == "" {
		return
	}
	homes, _ := os.ReadDir(own.Ephemeral())
	for _, entry := range homes {
		h := home.Home{Dir: filepath.Join(own.Ephemeral(), entry.Name())}
		if worktree.SweepKept(h, time.Now()); !Alive(h) && os.Remove(h.Kept()) == nil {
			_ = os.Remove(h.Dir) // It stays if it holds more.
		}
		written, _ := os.ReadFile(filepath.Join(h.Dir, expiresFile))
		if expires, err := time.Parse(time.RFC3339Nano, string(written)); err == nil && time.Now().After(expires) {
			_ = clearHome(h) // The next command tries again.
		}
	}
}

// clearHome spares a worktree that has the only copy of some work.
func clearHome(h home.Home) error {
	made, _ := os.ReadFile(filepath.Join(h.Dir, madeFile))
	entries, _ := os.ReadDir(h.Dir)
	var err error
	for _, entry := range entries {
		if path := filepath.Join(h.Dir, entry.Name()); path != h.Worktrees() && path != h.Reviews() && path != h.Kept() {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	for _, ifEmpty := range []string{h.Worktrees(), h.Reviews(), h.Kept(), h.Dir} {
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
	reviews, err := s.Reviews.List(ctx, true)
	for _, review := range reviews {
		_, stopErr := s.Reviews.Stop(ctx, string(review.ID))
		err = errors.Join(err, stopErr)
	}
	status, statusErr := s.Engine.Status(ctx, true, identity.Reach{All: true})
	for _, session := range status.Sessions {
		_, closeErr := s.Engine.Close(ctx, session.Name)
		err = errors.Join(err, closeErr)
	}
	return errors.Join(err, statusErr)
}
