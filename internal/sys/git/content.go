package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxDiff = 64 << 20
	maxFile = 1 << 20

	symlinkMode   = "120000"
	submoduleMode = "160000"
	folderMode    = "040000"
)

// Diff returns the patch from base to head, as valid UTF-8. It finds renames,
// and only names binary files.
func (r *Repo) Diff(ctx context.Context, base, head string) (string, error) {
	base, head, err := r.resolveWhole(ctx, base, head)
	if err != nil {
		return "", err
	}
	// With no work tree and no index there is no .gitattributes, in which a
	// change could hide its code by calling it binary.
	empty, err := r.newScratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(empty)
	patch, err := r.run(ctx, command{
		args: []string{
			"diff-tree", "-r", "--patch", "--unified=3", "--find-renames", "-l4000", "--abbrev=12",
			"--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none", base, head, "--",
		},
		config: []string{"core.attributesFile=/dev/null", "diff.suppressBlankEmpty=false"},
		env:    []string{"GIT_INDEX_FILE=" + filepath.Join(empty, "index")},
		tree:   empty,
		limit:  maxDiff,
	})
	if errors.Is(err, errTooLarge) {
		return "", fmt.Errorf("the diff is larger than %d MiB; choose a nearer base, or split the change", maxDiff>>20)
	} else if err != nil {
		return "", err
	}
	return strings.ToValidUTF8(patch, "\uFFFD"), nil
}

// A Change is a file that differs between two commits.
type Change struct {
	Path string
	// Before and After are blob ids, or "" where the file is absent. They are
	// equal if only the mode changed.
	Before, After string
}

// Changes lists the files that differ from a to b. A rename is two changes.
func (r *Repo) Changes(ctx context.Context, a, b string) ([]Change, error) {
	a, b, err := r.resolveWhole(ctx, a, b)
	if err != nil {
		return nil, err
	}
	out, err := r.ask(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", a, b, "--")
	if err != nil {
		return nil, err
	}
	var changes []Change
	for rest := records(out); len(rest) >= 2; rest = rest[2:] {
		if f := strings.Fields(rest[0]); len(f) == 5 { // Two modes, two ids and a letter.
			changes = append(changes, Change{Path: rest[1], Before: blobID(f[2]), After: blobID(f[3])})
		}
	}
	return changes, nil
}

func blobID(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// ReadFile returns a file of at most 1 MiB from a commit. If nothing is at
// path, the error wraps [fs.ErrNotExist]. A symbolic link is another error.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) ([]byte, error) {
	entries, err := r.list(ctx, commit, path)
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0:
		return nil, errorf(fs.ErrNotExist, "%q is not in %q; check the path", path, commit)
	case entries[0].mode == symlinkMode:
		return nil, fmt.Errorf("%q is a symbolic link, which is not followed; commit the file itself", path)
	case entries[0].mode == folderMode, entries[0].mode == submoduleMode, entries[0].path != filepath.Clean(path):
		return nil, fmt.Errorf("%q is a folder; name a file", path)
	}
	content, err := r.run(ctx, command{args: []string{"cat-file", "blob", entries[0].id}, limit: maxFile})
	if errors.Is(err, errTooLarge) {
		return nil, fmt.Errorf("%q is larger than %d MiB; make it smaller", path, maxFile>>20)
	} else if err != nil {
		return nil, err
	}
	return []byte(content), nil
}

// Files returns the files of a commit at any depth under dir, by their paths
// from the root, which is "" or ".". A folder that is missing has none.
func (r *Repo) Files(ctx context.Context, commit, dir string) ([]string, error) {
	entries, err := r.list(ctx, commit, dir, "-r")
	var paths []string
	for _, e := range entries {
		if e.mode != submoduleMode && e.path != filepath.Clean(dir) {
			paths = append(paths, e.path)
		}
	}
	return paths, err
}

// Has reports whether a commit has a file or a folder at a path.
func (r *Repo) Has(ctx context.Context, commit, path string) bool {
	out, _ := r.ask(ctx, "ls-tree", commit, "--", path)
	return out != ""
}

type treeEntry struct{ mode, id, path string }

// list returns what a commit has at path, which is nothing if path leads outside.
func (r *Repo) list(ctx context.Context, commit, path string, options ...string) ([]treeEntry, error) {
	commit, err := r.Resolve(ctx, commit)
	if path = filepath.Clean(path); err != nil || !filepath.IsLocal(path) || strings.Contains(path, "\x00") {
		return nil, err
	}
	if err := r.fetchMissing(ctx, commit); err != nil {
		return nil, err
	}
	return r.listTree(ctx, append(options, commit, "--", path)...)
}

// listTree runs git ls-tree.
func (r *Repo) listTree(ctx context.Context, args ...string) (entries []treeEntry, err error) {
	out, err := r.ask(ctx, append([]string{"ls-tree", "-z"}, args...)...)
	if err != nil {
		return nil, err
	}
	for _, record := range records(out) {
		facts, name, _ := strings.Cut(record, "\t")
		if f := strings.Fields(facts); len(f) == 3 {
			entries = append(entries, treeEntry{mode: f[0], id: f[2], path: name})
		}
	}
	return entries, nil
}
