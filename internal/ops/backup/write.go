package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/version"
)

// A Refusal is an error in what was asked for, found before anything was changed.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// Written describes a new backup.
type Written struct {
	File      string    `json:"file"`
	Bytes     int64     `json:"bytes"`
	CreatedAt time.Time `json:"createdAt"`
}

// Write backs a home up, whether or not its daemon runs. The file gets its absolute
// path only once it is whole, checked and on disk.
func Write(ctx context.Context, h home.Home, path string, replace bool) (Written, error) {
	if err := checkTarget(h, path, replace); err != nil {
		return Written{}, err
	}
	if _, err := os.Stat(h.Store()); errors.Is(err, fs.ErrNotExist) {
		return Written{}, refuse("there is no store in %s to back up; check DROVER_HOME", h.Dir)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".drover-backup-")
	if err != nil {
		return Written{}, refuse("cannot write in %s (%w); name a file in a folder that you can write to", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.RemoveAll(scratch)

	m := manifest{Format: format, Version: version.String(), CreatedAt: time.Now().UTC().Truncate(time.Microsecond)}
	draft := filepath.Join(scratch, "archive")
	if m.SHA256, err = gather(ctx, h, scratch, m.CreatedAt); err == nil {
		err = writeNew(draft, func(w io.Writer) error { return pack(ctx, w, m, scratch) })
	}
	if err != nil {
		return Written{}, fmt.Errorf("cannot back up %s: %w; %s", h.Store(), err, advice(err, "see `drover doctor`"))
	}
	info, err := os.Stat(draft)
	if err != nil {
		return Written{}, err
	}
	// A link cannot replace a file that came meanwhile. Not every file system has them.
	if replace || os.Link(draft, path) != nil {
		if err := checkTarget(h, path, replace); err != nil {
			return Written{}, err
		}
		if err := os.Rename(draft, path); err != nil {
			return Written{}, err
		}
	}
	return Written{File: path, Bytes: info.Size(), CreatedAt: m.CreatedAt}, syncDir(filepath.Dir(path))
}

func checkTarget(h home.Home, path string, replace bool) error {
	resolved := home.Resolve(path)
	switch info, err := os.Lstat(path); {
	case slices.Contains(store.Files(h.Store()), resolved), filepath.Dir(resolved) == h.Keys(), resolved == home.Resolve(h.Config):
		return refuse("%s is one of drover's own files; name another", path)
	case err != nil:
		return nil
	case !info.Mode().IsRegular():
		return refuse("%s is not a plain file; name one, such as drover.tar", path)
	case !replace:
		return refuse("%s exists; name another file, or replace it with --force", path)
	}
	return nil
}

// gather copies the store and then the keys, so that none that signed for it is missing.
func gather(ctx context.Context, h home.Home, dir string, now time.Time) (sums map[string]string, err error) {
	copied := filepath.Join(dir, storeName)
	if err := store.Copy(ctx, h.Store(), copied, now); err != nil {
		return nil, err
	}
	if err := store.CheckCopy(ctx, copied); err != nil {
		return nil, err
	}
	sums = map[string]string{}
	if sums[storeName], err = copyFile(ctx, io.Discard, copied); err != nil {
		return nil, err
	}
	keys, err := os.ReadDir(h.Keys())
	if errors.Is(err, fs.ErrNotExist) {
		return sums, nil
	}
	if err := errors.Join(err, os.Mkdir(filepath.Join(dir, keysName), 0o700)); err != nil {
		return nil, err
	}
	for _, key := range keys {
		name := filepath.Join(keysName, key.Name())
		if isKey, _ := filepath.Match(keyPattern, name); !isKey {
			continue
		}
		err := writeNew(filepath.Join(dir, name), func(w io.Writer) (err error) {
			sums[name], err = copyFile(ctx, w, filepath.Join(h.Keys(), key.Name()))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}

func advice(err error, otherwise string) string {
	switch {
	case store.IsFull(err):
		return "free some space, or use another disk"
	case errors.Is(err, store.ErrNewerStore):
		return "upgrade drover"
	case errors.Is(err, context.Canceled):
		return "nothing was changed"
	}
	return otherwise
}
