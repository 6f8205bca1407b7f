package confine

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// A file is one that a confinement needs.
type file struct {
	// root is set if agents can write above the file. No link there leads out of it.
	root, path string
	content    []byte
	// ifAbsent leaves the person's own as it is.
	ifAbsent bool
}

// furnish makes what must exist for the sandbox to open it, or to guard it. What
// this user may not make, the process could not make either.
func (c Confined) furnish() (err error) {
	note := func(e error) {
		if e != nil && !errors.Is(e, fs.ErrPermission) && !errors.Is(e, fs.ErrExist) && !errors.Is(e, unix.EROFS) && !errors.Is(e, unix.ENOTDIR) {
			err = cmp.Or(err, fmt.Errorf("%w: %w", sandbox.ErrFailed, e))
		}
	}
	for _, dir := range c.folders {
		note(os.MkdirAll(dir, 0o700))
	}
	for _, f := range c.files {
		note(f.write())
	}
	return err
}

func (f file) write() error {
	if !filepath.IsAbs(f.path) || f.ifAbsent && exists(f.path) || exists(f.path) && readSmall(f.path) == string(f.content) {
		return nil
	}
	dir := cmp.Or(f.root, filepath.Dir(f.path))
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Another sandbox may be starting, and must not see half a file.
	name, _ := filepath.Rel(dir, f.path)
	draft := name + "." + rand.Text()
	if err = root.MkdirAll(filepath.Dir(name), 0o700); err == nil {
		err = root.WriteFile(draft, f.content, 0o600)
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
	}
	return err
}
