package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/durable"
)

// sweepShare is the part of the total that may be added between two sweeps: a tenth.
const sweepShare = 10

// Grown is signalled when enough was added for a [Store.Sweep]. It has one reader.
func (s *Store) Grown() <-chan struct{} { return s.grown }

// A Standing is what has become of a message.
type Standing int

// The standings of a message.
const (
	// Forgotten never ran, or its record was pruned.
	Forgotten Standing = iota
	Ended
	Open
)

// Sweep removes the checkpoints that are too old, and then the oldest until the rest
// fit. Those of open messages stay, and those of harm that stands go last.
func (s *Store) Sweep(ctx context.Context, caps config.Undo, now time.Time, standing func(drover.MessageID) (Standing, error)) error {
	s.sweeping.Lock()
	defer s.sweeping.Unlock()
	s.added.Store(0)
	// Reading every snapshot is slow, so messages go on meanwhile. Only a sweep removes contents.
	k := keeper{blobs: &blobs{store: s}, kept: map[sum]bool{}, room: caps.MaxTotal}
	expired, err := k.choose(ctx, now.Add(-caps.MaxAge), standing)
	if err != nil {
		return err
	}
	return s.use(ctx, []string{"/"}, true, func(*blobs) error {
		records, err := s.records()
		var doomed []string
		for _, r := range records {
			if reflect.DeepEqual(r, expired[r.Message]) || !k.keep(true, r.snapshots()...) {
				doomed = append(doomed, s.recordPath(r.Message))
			}
		}
		doomed = append(doomed, k.staleHints(s.latestDir(), now.Add(-caps.MaxAge))...)
		if err = errors.Join(err, k.blobs.err); err != nil {
			return err
		}
		return s.removeAll(ctx, doomed, k.kept)
	})
}

// choose keeps what is to stay, and returns the records that are not.
func (k *keeper) choose(ctx context.Context, since time.Time, standing func(drover.MessageID) (Standing, error)) (map[drover.MessageID]record, error) {
	records, err := k.blobs.store.records()
	if err != nil {
		return nil, err
	}
	var ended []record
	expired := map[drover.MessageID]record{}
	for _, r := range records {
		switch is, err := standing(r.Message); {
		case err != nil:
			return nil, err
		case is == Open:
			k.keep(true, r.snapshots()...)
		case is == Forgotten, slices.MaxFunc([]time.Time{r.Began, r.Ended, r.LastAt}, time.Time.Compare).Before(since):
			expired[r.Message] = r
		default:
			ended = append(ended, r)
		}
	}
	// The latest of each sort stays whatever its size, or a folder near the cap could never be undone.
	for _, urgent := range []bool{true, false} {
		first := true
		for _, r := range ended {
			if ctx.Err() == nil && urgent == (r.Harmful && !r.Undone || r.Pending.Before != "") {
				if !k.keep(first, r.snapshots()...) {
					expired[r.Message] = r
				}
				first = false
			}
		}
	}
	return expired, ctx.Err()
}

// A keeper gathers the contents that are to stay.
type keeper struct {
	blobs *blobs
	kept  map[sum]bool
	room  int64
}

// keep takes all of some snapshots, or none if they do not fit or one is damaged.
func (k *keeper) keep(anyway bool, snapshots ...sum) bool {
	more, size := map[sum]bool{}, int64(0)
	add := func(s sum, bytes int64) {
		if s != "" && !k.kept[s] && !more[s] {
			more[s], size = true, size+bytes
		}
	}
	for _, s := range snapshots {
		if s == "" || k.kept[s] || more[s] {
			continue
		}
		list, err := k.blobs.load(s)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) {
			return false
		}
		info, statErr := os.Stat(k.blobs.path(s))
		if err = errors.Join(err, statErr); err != nil {
			k.blobs.err = err
			return false
		}
		add(s, info.Size())
		for _, e := range list.entries {
			add(e.sum, e.size)
		}
	}
	if size > k.room && !anyway {
		return false
	}
	k.room -= size
	maps.Copy(k.kept, more)
	return true
}

// staleHints keeps the latest snapshot of each folder in use, which makes the next
// one cheap, and returns the files that name the others.
func (k *keeper) staleHints(dir string, since time.Time) (stale []string) {
	hints, _ := os.ReadDir(dir) // There may be none.
	for _, hint := range hints {
		path := filepath.Join(dir, hint.Name())
		latest, _ := os.ReadFile(path)
		if info, err := hint.Info(); err != nil || info.ModTime().Before(since) || !k.keep(false, sum(latest)) {
			stale = append(stale, path)
		}
	}
	return stale
}

// removeAll removes contents only once nothing on the disk names them.
func (s *Store) removeAll(ctx context.Context, doomed []string, kept map[sum]bool) error {
	dirs := map[string]bool{}
	for _, path := range doomed {
		if err := os.Remove(path); err != nil {
			return err
		}
		dirs[filepath.Dir(path)] = true
	}
	for dir := range dirs {
		if err := durable.Sync(dir); err != nil {
			return err
		}
	}
	contents, _ := os.ReadDir(s.blobDir()) // There may be none.
	for _, content := range contents {
		if !kept[sum(content.Name())] {
			if err := errors.Join(ctx.Err(), os.Remove(filepath.Join(s.blobDir(), content.Name()))); err != nil {
				return err
			}
		}
	}
	return os.RemoveAll(s.scratchDir())
}
