package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// HasWork reports whether a commit would take anything, or the checkout holds another repository.
func (c *Checkout) HasWork(ctx context.Context) (bool, error) {
	u, err := c.view().Uncommitted(ctx)
	return u.Dirt != Dirt{} || slices.ContainsFunc(u.LeftOut, func(l drover.LeftOut) bool { return l.Reason == drover.LeftOutRepository }), err
}

// Keep copies into a folder each file that is left out of commits, and that somebody
// wrote. It makes the folder only if there is one.
func (c *Checkout) Keep(ctx context.Context, dir string) error {
	u, err := c.view().Uncommitted(ctx)
	if err != nil {
		return err
	}
	tree, err := os.OpenRoot(c.Root)
	if err != nil {
		return diskError("keep its files", err)
	}
	defer tree.Close()
	for _, name := range u.keep {
		if err := errors.Join(ctx.Err(), keepFile(tree, name, dir)); err != nil {
			return diskError("keep its files", err)
		}
	}
	return nil
}

func keepFile(tree *os.Root, name, dir string) error {
	info, err := tree.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist): // The change was to delete it.
		return nil
	case err != nil:
		return err
	case strings.HasSuffix(name, "/"):
		return fmt.Errorf("%s is a repository, or cannot be read", name)
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0: // A socket or a pipe holds nothing.
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	kept, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer kept.Close()
	if target, err := tree.Readlink(name); err == nil {
		return errors.Join(kept.MkdirAll(filepath.Dir(name), 0o777), kept.RemoveAll(name), kept.Symlink(target, name))
	}
	return copyKeepingTime(tree, kept, name)
}
