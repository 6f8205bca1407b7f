// Package checkpoint saves a folder before and after each message, tells what the
// message did to it, and takes that back.
//
// A checkpoint is a list of every file in a checkout and in its git folder, with
// the contents in a store that all checkpoints share. Taking one runs no git and
// writes nothing to the folder. An undo is a three-way merge of the lists from
// before the message, from after it and from now, and only then a write to the disk.
package checkpoint

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// A Store has the checkpoints of one home. It is safe for concurrent use.
type Store struct {
	dir, state string
	// added counts the bytes since the last sweep, and grown is signalled when they are many.
	added    atomic.Int64
	grown    wakeup.Signal
	sweeping sync.Mutex
	recent   recent

	mu     sync.Mutex
	claims map[*claim]bool
}

// New touches no file.
func New(h home.Home) *Store {
	return &Store{dir: h.Checkpoints(), state: h.Dir, grown: wakeup.New(), claims: map[*claim]bool{}}
}

func (s *Store) blobDir() string    { return filepath.Join(s.dir, "blobs") }
func (s *Store) recordDir() string  { return filepath.Join(s.dir, "messages") }
func (s *Store) latestDir() string  { return filepath.Join(s.dir, "latest") }
func (s *Store) scratchDir() string { return filepath.Join(s.dir, "scratch") }

// A claim keeps an undo or a sweep, which are exclusive, from any other use of its folders.
type claim struct {
	roots     []string
	exclusive bool
	released  chan struct{}
}

// use runs one operation on some folders, once no other is in its way.
func (s *Store) use(ctx context.Context, roots []string, exclusive bool, do func(*blobs) error) error {
	own := &claim{roots, exclusive, make(chan struct{})}
	for other := s.tryClaim(own); other != nil; other = s.tryClaim(own) {
		select {
		case <-other.released:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	b := &blobs{store: s}
	defer func() {
		_ = os.RemoveAll(b.staging) // A sweep clears what is left.
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.claims, own)
		close(own.released)
	}()
	if err := do(b); err != nil {
		return err
	}
	return b.err
}

func (s *Store) tryClaim(own *claim) (inTheWay *claim) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other := range s.claims {
		if (own.exclusive || other.exclusive) && overlap(own.roots, other.roots) {
			return other
		}
	}
	s.claims[own] = true
	return nil
}

// A Subject is the message that a checkpoint is for.
type Subject struct {
	Message drover.MessageID `json:"message"`
	Session string           `json:"session"`
	Dir     string           `json:"dir"`
	// ReadOnly is set if its policy is to keep it from writing.
	ReadOnly bool `json:"readOnly,omitempty"`
	// Ignores has the patterns that the person's git ignores in every repository.
	Ignores string `json:"ignores,omitempty"`
}

// Begin takes the checkpoint before a message. A repeat takes it afresh.
func (s *Store) Begin(ctx context.Context, subject Subject, caps config.Undo) error {
	subject.Dir = home.Resolve(subject.Dir)
	r := record{Subject: subject, Roots: rootsOf(subject.Dir), Began: time.Now()}
	return s.use(ctx, r.Roots, false, func(b *blobs) (err error) {
		if _, r.Before, err = b.take(ctx, r, snapshot{}, caps); err != nil {
			return err
		}
		return s.write(r)
	})
}

// Git is how the one step that needs git runs it.
type Git struct {
	Env     []string
	Sandbox confine.Sandbox
}

// Finish takes the checkpoint after a message, unless it has one, and says what the
// message did. Without a checkpoint from before, the error is [ErrNone].
func (s *Store) Finish(ctx context.Context, id drover.MessageID, caps config.Undo, git Git) (changes drover.Changes, err error) {
	r, err := s.read(id)
	if err != nil {
		return changes, err
	}
	err = s.use(ctx, r.Roots, false, func(b *blobs) error {
		before, err := b.loadRecent(r.Before)
		if err != nil {
			return err
		}
		var after snapshot
		keep := func() (sum, error) { return r.After, nil }
		if r.After != "" {
			after, err = b.load(r.After)
		} else {
			after, keep, err = b.look(ctx, r, before, caps)
			r.Ended = time.Now()
		}
		if err != nil {
			return err
		}
		if changes = b.inspect(ctx, r, before, after, git); ctx.Err() != nil {
			return ctx.Err()
		}
		if r.After, err = keep(); err != nil {
			return err
		}
		if changes.Files == 0 && !changes.Git && len(changes.Harms) == 0 {
			return os.Remove(s.recordPath(id))
		}
		r.Harmful = len(changes.Harms) > 0
		return s.write(r)
	})
	if s.added.Load() > caps.MaxTotal/sweepShare {
		s.grown.Notify()
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		r.After, r.Harmful = "", true
		_ = s.write(r) // It only keeps the checkpoint from before a little longer.
	}
	return changes, err
}

// Shares reports whether checkpoints of two folders would have files in common.
func Shares(a, b string) bool { return overlap(rootsOf(a), rootsOf(b)) }

// firstNames is how many of a list are named.
const firstNames = 10

// NamesOf keeps the first few of a list.
func NamesOf(all []string) drover.Names {
	if len(all) == 0 {
		return drover.Names{}
	}
	return drover.Names{First: all[:min(len(all), firstNames)], Count: len(all)}
}
