package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
)

// An entry is a path that differs from HEAD, or that git does not track.
type entry struct {
	// path ends in a slash for an ignored folder, and for a repository inside this one.
	path  string
	state state
	// staged and unstaged say where a tracked path differs.
	staged, unstaged bool
	submodule        bool
	// committed is its id in HEAD, if it has one, and modeChanged is set if its mode there is another.
	committed   string
	modeChanged bool
}

type state int

const (
	tracked state = iota
	unmerged
	untracked
	ignored
)

// status does not look inside submodules.
func (r *Repo) status(ctx context.Context, options ...string) (entries []entry, err error) {
	out, err := r.run(ctx, command{
		args: append([]string{"status", "--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=dirty"}, options...), access: runsFilters,
	})
	for _, record := range records(out) {
		switch kind, rest, _ := strings.Cut(record, " "); kind {
		case "?":
			entries = append(entries, entry{path: rest, state: untracked})
		case "!":
			entries = append(entries, entry{path: rest, state: ignored})
		case "u":
			entries = append(entries, entry{path: strings.SplitN(rest, " ", 10)[9], state: unmerged})
		case "1": // Two letters, the submodule's state, three modes, two ids and the path.
			f := strings.SplitN(rest, " ", 8)
			entries = append(entries, entry{
				path: f[7], staged: f[0][0] != '.', unstaged: f[0][1] != '.', submodule: f[4] == submoduleMode,
				committed: blobID(f[5]), modeChanged: f[2] != f[4],
			})
		}
	}
	return entries, err
}

// onlyLooksChanged is true of a file whose bytes are those of HEAD. Git calls it changed
// if it was committed with CRLF before .gitattributes called it text.
func (e entry) onlyLooksChanged(tree *os.Root) bool {
	if e.committed == "" || e.modeChanged || e.staged && e.unstaged {
		return false
	}
	file, err := openRegular(tree.OpenFile, e.path)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := formatOf(e.committed).Hash()
	info, err := file.Stat()
	if err == nil {
		fmt.Fprintf(sum, "blob %d\x00", info.Size())
		_, err = io.Copy(sum, file)
	}
	return err == nil && fmt.Sprintf("%x", sum.Sum(nil)) == e.committed
}

// HasChanges reports whether a tracked file has uncommitted changes.
func (r *Repo) HasChanges(ctx context.Context) (bool, error) {
	entries, err := r.status(ctx, "--untracked-files=no")
	if err != nil {
		return false, err
	}
	tree, err := os.OpenRoot(r.Root)
	if err != nil {
		return false, err
	}
	defer tree.Close()
	return slices.ContainsFunc(entries, func(e entry) bool { return !e.onlyLooksChanged(tree) }), nil
}
