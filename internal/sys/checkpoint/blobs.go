package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/drover-sh/drover/internal/sys/durable"
)

// A sum is the SHA-256 of some content, and the name of its file in the store.
type sum string

func sumOf(content []byte) sum {
	digest := sha256.Sum256(content)
	return sum(hex.EncodeToString(digest[:]))
}

// maxRead bounds the files that are compared line by line, and maxGitFile those
// of git's that are parsed.
const (
	maxRead    = 8 << 20
	maxGitFile = 256 << 20
)

// blobs is the store's content for the length of one operation. What is added
// waits in a folder of its own until commit, so that after a power cut no name
// stands for content that never reached the disk.
type blobs struct {
	store *Store

	mu      sync.Mutex
	staging string
	staged  map[sum]string
	// loaded is the snapshot that was read last, which is often asked for again.
	loaded    snapshot
	loadedSum sum
	// err is the first failure of text, whose many callers then need no checks.
	err error
}

func (b *blobs) path(s sum) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if path, isStaged := b.staged[s]; isStaged {
		return path
	}
	return filepath.Join(b.store.blobDir(), string(s))
}

func (b *blobs) has(s sum) bool {
	_, err := os.Lstat(b.path(s))
	return err == nil
}

// text returns an entry's content, or "" if it has none or more than limit bytes.
func (b *blobs) text(e entry, limit int64) string {
	if e.sum == "" || e.size > limit {
		return ""
	}
	content, err := os.ReadFile(b.path(e.sum))
	if b.err == nil {
		b.err = err
	}
	return string(content)
}

// reader reads the small files of a snapshot by their paths.
func (b *blobs) reader(s snapshot) func(path string) string {
	return func(path string) string { return b.text(s.entries[path], smallFile) }
}

// scratch returns a folder that goes with the operation.
func (b *blobs) scratch() (_ string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.staging == "" {
		for _, dir := range []string{b.store.blobDir(), b.store.scratchDir()} {
			if err := os.MkdirAll(dir, 0o700); err != nil {
				return "", err
			}
		}
		b.staged = map[sum]string{}
		b.staging, err = os.MkdirTemp(b.store.scratchDir(), "")
	}
	return b.staging, err
}

// add copies content. A hard link would not do, since a file can be rewritten in place.
func (b *blobs) add(content io.Reader) (s sum, size int64, err error) {
	dir, err := b.scratch()
	if err != nil {
		return "", 0, err
	}
	copied, err := os.CreateTemp(dir, "")
	if err != nil {
		return "", 0, err
	}
	digest := sha256.New()
	size, err = io.Copy(io.MultiWriter(copied, digest), content)
	if err = errors.Join(err, copied.Close()); err != nil {
		return "", 0, err
	}
	if s = sum(hex.EncodeToString(digest.Sum(nil))); b.has(s) {
		return s, size, os.Remove(copied.Name())
	}
	b.store.added.Add(size)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.staged[s] = copied.Name()
	return s, size, nil
}

func (b *blobs) addBytes(content []byte) (s sum, err error) {
	if s = sumOf(content); !b.has(s) {
		_, _, err = b.add(bytes.NewReader(content))
	}
	return s, err
}

// commit makes what was added last.
func (b *blobs) commit(ctx context.Context) error {
	if b.err != nil || len(b.staged) == 0 {
		return b.err
	}
	if err := syncAll(ctx, slices.Collect(maps.Values(b.staged))); err != nil {
		return err
	}
	for s, path := range b.staged {
		if err := os.Rename(path, filepath.Join(b.store.blobDir(), string(s))); err != nil {
			return err
		}
		delete(b.staged, s)
	}
	return durable.Sync(b.store.blobDir())
}

// load returns a snapshot that nobody may change.
func (b *blobs) load(s sum) (snapshot, error) {
	if s != "" && s == b.loadedSum {
		return b.loaded, nil
	}
	data, err := os.ReadFile(b.path(s))
	if err != nil {
		return snapshot{}, err
	}
	if sumOf(data) != s {
		return snapshot{}, errDamaged
	}
	decoded, err := decode(data)
	if err == nil {
		b.loaded, b.loadedSum = decoded, s
	}
	return decoded, err
}

// workers is how many files are copied or synced at once.
const workers = 8

// inParallel stops at the first error.
func inParallel(ctx context.Context, n int, do func(i int) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var running sync.WaitGroup
	for first := range min(n, workers) {
		running.Go(func() {
			for i := first; i < n && ctx.Err() == nil; i += workers {
				if err := do(i); err != nil {
					fail(err)
				}
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

// manyFiles is where one sync of the whole file system beats one for each file.
const manyFiles = 200

// syncAll takes files of one file system.
func syncAll(ctx context.Context, paths []string) error {
	if len(paths) > manyFiles && syncFileSystem(paths[0]) == nil {
		return nil
	}
	return inParallel(ctx, len(paths), func(i int) error { return durable.Sync(paths[i]) })
}
