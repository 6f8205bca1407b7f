package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/home"
)

// tempName is where a file is written before it takes its place. It is always the
// same, so that the repeat of an undo clears what a crash has left.
const tempName = ".drover-undo"

// A restorer turns what is on the disk, which is now, into next.
type restorer struct {
	blobs     *blobs
	now, next snapshot
	// opened has the folders that may have had to be made writable.
	opened map[string]bool
	// syncEach is set if there are few enough files to sync one by one.
	syncEach bool
}

func (b *blobs) restore(ctx context.Context, now, next snapshot) error {
	paths := changed(now, next)
	for _, root := range next.roots {
		if !next.entries[root].exists() || now.entries[root].exists() {
			continue
		}
		if home.Resolve(root) != root {
			return fmt.Errorf("%s: %w", root, errRootMoved)
		}
		if err := os.MkdirAll(root, 0o700); err != nil {
			return err
		}
	}
	d, err := openDisk(next.roots)
	if err != nil {
		return err
	}
	defer d.close()
	r := &restorer{blobs: b, now: now, next: next, opened: map[string]bool{}}
	r.syncEach = len(paths) <= manyFiles || syncFileSystem(next.roots[0]) != nil

	// One file that cannot be written must not keep the others from coming back.
	var first error
	each := func(paths []string, do func(root *os.Root, name, path string) error) {
		for _, path := range paths {
			err := ctx.Err()
			if root, name := d.locate(path); err == nil && root != nil {
				err = do(root, name, path)
			}
			if first == nil {
				first = err
			}
		}
	}
	each(reversed(paths), r.remove)
	each(objectsFirst(paths, next), r.put)
	each(reversed(slices.Sorted(maps.Keys(r.opened))), r.closeFolder)
	for root := range d {
		if !r.syncEach {
			first = errors.Join(first, syncFileSystem(root))
		}
	}
	return first
}

func reversed(paths []string) []string {
	paths = slices.Clone(paths)
	slices.Reverse(paths)
	return paths
}

// objectsFirst keeps a ref from ever naming an object that is yet to come.
func objectsFirst(paths []string, next snapshot) []string {
	var early, late []string
	for _, path := range paths {
		if next.entries[path].isFolder() || strings.Contains(path, "/objects/") {
			early = append(early, path)
		} else {
			late = append(late, path)
		}
	}
	return append(early, late...)
}

// remove clears a path unless a rename can replace what is there.
func (r *restorer) remove(root *os.Root, name, path string) error {
	now, next := r.now.entries[path], r.next.entries[path]
	if !now.exists() || name == "." || next.exists() && now.isFolder() == next.isFolder() {
		return nil
	}
	if err := r.ready(root, name, path); err != nil {
		return err
	}
	err := root.Remove(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTEMPTY) && !next.exists() {
		return nil // What keeps a folder is in no snapshot, and so is not drover's to remove.
	}
	return err
}

// ready makes sure that a file is as it was just saved, and that its folder can be written.
func (r *restorer) ready(root *os.Root, name, path string) error {
	if dir := filepath.Dir(path); !r.opened[dir] {
		r.opened[dir] = true
		if e := r.now.entries[dir]; e.isFolder() && e.perm&0o700 != 0o700 {
			_ = root.Chmod(filepath.Dir(name), e.perm|0o700) // If that matters, the write says so.
		}
	}
	info, err := root.Lstat(name)
	if now := r.now.entries[path]; err == nil && !info.IsDir() && now.kind != special && info.ModTime().UnixNano() != now.modTime {
		return fmt.Errorf("%s was changed at the same moment", path)
	}
	return nil
}

func (r *restorer) put(root *os.Root, name, path string) error {
	now, next := r.now.entries[path], r.next.entries[path]
	switch {
	case !next.exists():
		return nil
	case next.isFolder() && (now.isFolder() || name == "."):
		r.opened[path] = true
		return root.Chmod(name, next.perm|0o700)
	case next.sameContent(now) && next.unsaved():
		return root.Chmod(name, next.perm)
	}
	if err := r.ready(root, name, path); err != nil {
		return err
	}
	if next.isFolder() {
		r.opened[path] = true
		return root.Mkdir(name, 0o700)
	}
	// A write in place would reach whatever else is linked to the file.
	temp := filepath.Join(filepath.Dir(name), tempName)
	err := root.RemoveAll(temp)
	if err == nil {
		err = r.create(root, temp, next)
	}
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func (r *restorer) create(root *os.Root, name string, e entry) error {
	content, err := os.Open(r.blobs.path(e.sum))
	if err != nil {
		return err
	}
	defer content.Close()
	if e.kind == link {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	size, err := io.Copy(f, content)
	if err == nil && size != e.size {
		err = errDamaged
	}
	if err == nil && r.syncEach {
		err = f.Sync()
	}
	return errors.Join(err, f.Chmod(e.perm), f.Close())
}

// closeFolder makes a folder's new names last, and gives it its rights.
func (r *restorer) closeFolder(root *os.Root, name, path string) error {
	next := r.next.entries[path]
	if !next.isFolder() {
		return nil
	}
	dir, err := root.OpenFile(name, readFlags|syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	if info, err := dir.Stat(); err != nil || info.Mode()&permBits != next.perm {
		if err := dir.Chmod(next.perm); err != nil {
			return err
		}
	}
	if r.syncEach {
		return dir.Sync()
	}
	return nil
}
