package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
)

// Restored describes a backup that is in place.
type Restored struct {
	File      string    `json:"file"`
	CreatedAt time.Time `json:"createdAt"`
	// Replaced is the folder that now has the earlier store and keys, if there were any.
	Replaced string `json:"replaced,omitempty"`
}

// Restore checks a backup, and only then puts it in place. It deletes nothing. The
// caller must keep daemons away from the home meanwhile.
func Restore(ctx context.Context, h home.Home, path string, replace bool) (Restored, error) {
	file, err := os.Open(path)
	if err != nil {
		return Restored{}, refuse("%w; check the path", err)
	}
	defer file.Close()
	if _, err := os.Lstat(h.Store()); err == nil && !replace {
		return Restored{}, refuse("%s has a store already; --force sets that aside, or use another DROVER_HOME", h.Dir)
	}
	scratch, err := os.MkdirTemp(h.Dir, ".restore-")
	if err != nil {
		return Restored{}, err
	}
	defer os.RemoveAll(scratch)

	m, err := unpack(ctx, file, scratch)
	if err == nil {
		err = store.CheckCopy(ctx, filepath.Join(scratch, storeName))
	}
	if err != nil {
		return Restored{}, refuse("cannot restore %s: %w; %s", path, err, advice(err, "use another backup"))
	}

	restored := Restored{File: path, CreatedAt: m.CreatedAt}
	if restored.Replaced, err = setAside(h); err != nil {
		return restored, fmt.Errorf("cannot set the earlier store aside: %w; look in %s, then restore again", err, h.Dir)
	}
	// The store comes last, so that it is never there without its keys.
	if err = syncDir(filepath.Join(scratch, keysName)); err == nil {
		err = os.Rename(filepath.Join(scratch, keysName), h.Keys())
	}
	if err == nil {
		err = os.Rename(filepath.Join(scratch, storeName), h.Store())
	}
	return restored, errors.Join(err, syncDir(h.Dir))
}

// setAside takes the store's log along, which would corrupt any other store. It goes
// after its store, which is thus never served without it.
func setAside(h home.Home) (dir string, err error) {
	for _, path := range append(store.Files(h.Store()), h.Keys()) {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if dir == "" {
			if dir, err = os.MkdirTemp(h.Dir, "replaced-"+time.Now().Format("20060102-")); err != nil {
				return "", err
			}
		}
		if err := os.Rename(path, filepath.Join(dir, filepath.Base(path))); err != nil {
			return dir, err
		}
	}
	return dir, nil
}
