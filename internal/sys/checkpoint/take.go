package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover-sh/drover/internal/config"
)

// take saves what is under a record's roots now, and writes nothing there. For known, see [walk].
func (b *blobs) take(ctx context.Context, r record, known snapshot, caps config.Undo) (snapshot, sum, error) {
	now, keep, err := b.look(ctx, r, known, caps)
	if err != nil {
		return now, "", err
	}
	s, err := keep()
	return now, s, err
}

// look is the first half of take, and keep the second. It reads only the files that may differ from the last
// snapshot of them. The list is encoded meanwhile, so the caller can use the time between the two.
func (b *blobs) look(ctx context.Context, r record, known snapshot, caps config.Undo) (now snapshot, keep func() (sum, error), err error) {
	roots := r.Roots
	d, err := openDisk(roots)
	if err != nil {
		return now, nil, err
	}
	defer d.close()
	// Without the last snapshot, every file is read.
	latest := filepath.Join(b.store.latestDir(), string(sumOf([]byte(strings.Join(roots, "\x00")))))
	lastSum, _ := os.ReadFile(latest)
	last, _ := b.loadRecent(sum(lastSum))

	w := &walk{
		disk: d, snapshot: snapshot{roots, make(map[string]entry, len(last.entries))}, Subject: r.Subject, state: b.store.state,
		began: time.Now(), known: known, room: caps.MaxFiles, ignoredRoom: caps.MaxFiles / ignoredShare, knownRoom: 2 * caps.MaxFiles,
	}
	if err := w.run(ctx); err != nil {
		return now, nil, err
	}
	paths := w.choose(last, caps.MaxSize)
	saved := make([]entry, len(paths))
	err = inParallel(ctx, len(paths), func(i int) (err error) {
		saved[i], err = b.save(ctx, d, paths[i], w.entries[paths[i]])
		return err
	})
	if err != nil {
		return now, nil, err
	}
	for i, path := range paths {
		w.entries[path] = saved[i]
	}

	encoded := sync.OnceValues(func() ([]byte, sum) {
		if len(last.entries) > 0 && maps.Equal(w.entries, last.entries) {
			return nil, sum(lastSum)
		}
		data := w.encode()
		return data, sumOf(data)
	})
	go encoded()
	return w.snapshot, func() (sum, error) {
		data, s := encoded()
		if data != nil && !b.has(s) {
			if _, _, err := b.add(bytes.NewReader(data)); err != nil {
				return "", err
			}
		}
		if err := b.commit(ctx); err != nil {
			return "", err
		}
		if b.store.recent.put(s, w.snapshot); s != sum(lastSum) && os.MkdirAll(b.store.latestDir(), 0o700) == nil {
			_ = os.WriteFile(latest, []byte(s), 0o600) // It only saves time.
		}
		return s, nil
	}, nil
}

// choose fills the room by rank, with the smallest first, and returns the files that
// must be read for that.
func (w *walk) choose(last snapshot, room int64) (toRead []string) {
	// One ignored file gets a tenth of what all of them may have.
	ignoredRoom := room / ignoredShare
	largestIgnored := ignoredRoom / ignoredShare
	for r, paths := range w.files {
		if rank(r) == rankIgnored {
			room = min(room, ignoredRoom)
		}
		var total int64
		for _, path := range paths {
			total += w.entries[path].size
		}
		if total > room {
			slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(w.entries[a].size, w.entries[b].size) })
		}
		for _, path := range paths {
			e, old := w.entries[path], last.entries[path]
			if !e.isFile() || e.size > room || e.ignored && e.size > largestIgnored {
				continue
			}
			if room -= e.size; old.sum != "" && e.stamp != 0 && e.stamp == old.stamp && e.size == old.size && e.modTime == old.modTime {
				e.sum = old.sum
				w.entries[path] = e
			} else {
				toRead = append(toRead, path)
			}
		}
	}
	return toRead
}

// smallFile is the most that is hashed in memory, which spares the copy of one that the store has.
const smallFile = 1 << 20

// save returns the entry with its sum, or as it was if the file cannot be read.
func (b *blobs) save(ctx context.Context, d disk, path string, e entry) (_ entry, err error) {
	skip := func(err error) (entry, error) {
		if outOfReach(err) {
			return e, nil
		}
		return e, err
	}
	if e.kind == link {
		root, name := d.locate(path)
		target, err := root.Readlink(name)
		if err != nil {
			return skip(err)
		}
		e.sum, err = b.addBytes([]byte(target))
		return e, err
	}

	f, err := d.open(path, 0)
	if err != nil {
		return skip(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return skip(err)
	}
	// A file may have grown since it was listed, and may never stop.
	size := min(info.Size(), e.size+smallFile)
	if size > smallFile {
		e.sum, e.size, err = b.add(stoppable{ctx, io.LimitReader(f, size)})
		return e, err
	}
	content := make([]byte, size)
	n, err := io.ReadFull(f, content)
	if err != nil && err != io.ErrUnexpectedEOF { //nolint:errorlint // ReadFull returns it bare.
		return skip(err)
	}
	e.size = int64(n)
	e.sum, err = b.addBytes(content[:n])
	return e, err
}

// A stoppable ends a long copy with its context.
type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}
