package git

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/drover-sh/drover/internal/policy/holdback"
)

// SetupFiles is what a checkout's set-up made or changed, such as .env. It is not work.
// The map has a stamp for each path.
type setupFiles map[string]string

// find returns the piece that a path is, or is in.
func (f setupFiles) find(path string) (piece, stamp string, found bool) {
	for part := range strings.SplitAfterSeq(path, "/") {
		piece += part
		if stamp, found = f[piece]; found {
			break
		}
	}
	return piece, stamp, found
}

// anyContent is the stamp of a folder that the set-up made, whose files are not looked at.
const anyContent = "*"

// stamp changes when a file does. A tracked one goes by its content, since tools write
// lock files again without changing them.
func stamp(tree *os.Root, e entry) string {
	info, err := tree.Lstat(e.path)
	switch {
	case err != nil:
		return "gone"
	case info.IsDir(), holdback.CacheAround(e.path) != e.path && e.committed == "":
		return anyContent
	case e.committed != "" && info.Mode().IsRegular():
		content, _ := readStart(tree, e.path, maxOutput)
		return digest(info.Mode().String() + string(content))
	}
	return fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano())
}

func (rec *record) setupFiles() setupFiles {
	stamps := setupFiles{}
	for i, path := range records(string(rec.SetupFiles)) {
		if stamps[path] = ""; i < len(rec.Stamps) {
			stamps[path] = rec.Stamps[i]
		} else if strings.HasSuffix(path, "/") {
			stamps[path] = anyContent
		}
	}
	return stamps
}

// Prepared reports whether [Checkout.RecordSetupFiles] has been told that the set-up is done.
func (c *Checkout) Prepared() bool { return c.record.Prepared }

// RecordSetupFiles takes all that is uncommitted now for what the set-up made. It has git
// ignore those files too, so that an agent's own `git add -A` passes them over.
func (c *Checkout) RecordSetupFiles(ctx context.Context, done bool) error {
	return c.update(ctx, func() error {
		tree, err := os.OpenRoot(c.Root)
		if err != nil {
			return diskError("read the checkout", err)
		}
		defer tree.Close()
		entries, err := c.status(ctx, "--untracked-files=all", "--ignored=matching")
		if err != nil {
			return err
		}
		var paths, stamps []string
		excludes, seen := c.record.Excludes, map[string]bool{}
		note := func(e entry) {
			paths, stamps = append(paths, holdback.CacheAround(e.path)), append(stamps, stamp(tree, e))
		}
		for _, e := range entries {
			top := holdback.CacheAround(e.path)
			if seen[top] || e.submodule {
				continue
			}
			if seen[top] = true; e.committed == "" {
				excludes = append(excludes, patternFor(top)...)
			}
			if e.state != ignored || holdback.IsCache(e.path) {
				note(e)
				continue
			}
			for _, name := range filesUnder(tree, e.path) {
				note(entry{path: name})
			}
		}
		c.record.SetupFiles, c.record.Stamps, c.record.Excludes, c.record.Prepared = []byte(joinRecords(paths)), stamps, excludes, done
		if err := c.withGitDirs(c.copyFiles); err != nil {
			return diskError("write the checkout's excludes", err)
		}
		return c.save()
	})
}

// RecordNoSetup notes that a checkout has no set-up.
func (c *Checkout) RecordNoSetup(ctx context.Context) error {
	return c.update(ctx, func() error {
		c.record.Prepared = true
		return c.save()
	})
}

// patternFor is the line of an exclude file that matches just one path.
func patternFor(path string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?").Replace(path) + "\n"
}
