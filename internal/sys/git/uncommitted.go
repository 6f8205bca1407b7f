package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/holdback"
)

// Dirt is the uncommitted work that a commit by drover would take.
type Dirt struct {
	// Tracked is set by any change, staged or not, to a file that git knows.
	Tracked   bool
	Untracked bool
}

// Uncommitted is all that a work tree has beyond HEAD, sorted into work and what is left out.
type Uncommitted struct {
	Dirt
	// LeftOut has every file. Ignored ones are named only in a [Checkout].
	LeftOut []drover.LeftOut

	conflicts []string
	// stage and unstage are what a commit must do to the index.
	stage, unstage []string
	// keep has the paths in LeftOut that somebody wrote, and that no set-up makes again.
	keep []string
}

func (u *Uncommitted) take(e entry) {
	if e.state == tracked {
		u.Tracked = true
	} else {
		u.Untracked = true
	}
	if e.state != tracked || e.unstaged {
		u.stage = append(u.stage, e.path)
	}
}

func (u *Uncommitted) pass(e entry) {
	if e.staged {
		u.unstage = append(u.unstage, e.path)
	}
}

func (u *Uncommitted) leave(name string, reason drover.LeftOutReason, secret string) {
	u.LeftOut, u.keep = append(u.LeftOut, drover.LeftOut{Path: name, Reason: reason, Secret: secret}), append(u.keep, name)
}

// Dirt is that part of [Repo.Uncommitted].
func (r *Repo) Dirt(ctx context.Context) (Dirt, error) {
	u, err := r.Uncommitted(ctx)
	return u.Dirt, err
}

// Uncommitted changes nothing.
func (r *Repo) Uncommitted(ctx context.Context) (u Uncommitted, err error) {
	tree, err := os.OpenRoot(r.Root)
	if err != nil {
		return u, diskError("read the work tree", err)
	}
	defer tree.Close()
	entries, err := r.entries(ctx, tree, r.notes != nil)
	if err != nil {
		return u, err
	}
	judge := r.newJudge("HEAD")
	if exists(filepath.Join(r.gitDir, "MERGE_HEAD")) {
		judge.known = append(judge.known, "MERGE_HEAD")
	}
	for _, e := range entries {
		if err := judge.sort(ctx, tree, e, &u); err != nil {
			return u, err
		}
	}
	return u, r.sortSubmodules(ctx, tree, "", r.notes != nil, &u)
}

// entries is the status with each ignored folder in the form of its files, less caches.
func (r *Repo) entries(ctx context.Context, tree *os.Root, withIgnored bool) (all []entry, err error) {
	options := []string{"--untracked-files=all"}
	if withIgnored {
		options = append(options, "--ignored=matching")
	}
	entries, err := r.status(ctx, options...)
	for _, e := range entries {
		if e.state != ignored {
			all = append(all, e)
			continue
		}
		for _, name := range filesUnder(tree, e.path) {
			all = append(all, entry{path: name, state: ignored})
		}
	}
	return all, err
}

// filesUnder lists the files and links at or below a path, less caches. A folder that
// cannot be read stands for its files.
func filesUnder(tree *os.Root, top string) (names []string) {
	top = path.Clean(top)
	info, err := tree.Lstat(top)
	switch {
	case err != nil, holdback.IsCache(top) && info.Mode()&fs.ModeSymlink == 0:
		return nil
	case !info.IsDir():
		return []string{top}
	}
	dir, err := tree.Open(top)
	if err != nil {
		return []string{top + "/"}
	}
	children, _ := dir.Readdirnames(-1)
	if _ = dir.Close(); slices.ContainsFunc(holdback.CacheMarks[:], func(mark string) bool { return slices.Contains(children, mark) }) {
		return nil
	}
	for _, child := range children {
		names = append(names, filesUnder(tree, path.Join(top, child))...)
	}
	return names
}

// sort decides about one entry.
func (j *judge) sort(ctx context.Context, tree *os.Root, e entry, u *Uncommitted) error {
	allowed := j.rule().Allows(e.path)
	piece, made, fromSetUp := j.setupFiles.find(e.path)
	switch {
	case e.state == unmerged:
		u.Tracked, u.conflicts = true, append(u.conflicts, e.path)
	case e.submodule:
		if e.staged { // Otherwise the submodule's own state decides.
			u.Tracked = true
		}
	case e.onlyLooksChanged(tree):
		u.pass(e)
	case fromSetUp && !allowed && (made == anyContent || made == stamp(tree, e)):
		u.pass(e)
		u.LeftOut = append(u.LeftOut, drover.LeftOut{Path: piece, Reason: drover.LeftOutSetup})
	case fromSetUp && !allowed && e.committed == "":
		reason := drover.LeftOutSetupEdited
		if made == "" { // An earlier drover noted only the names.
			reason = drover.LeftOutSetup
		}
		u.pass(e)
		u.leave(e.path, reason, "")
	case e.state == ignored && !allowed:
		u.leave(e.path, drover.LeftOutIgnored, "")
	case strings.HasSuffix(e.path, "/"):
		u.leave(e.path, drover.LeftOutRepository, "")
	default:
		fault, err := j.faultOnDisk(ctx, tree, e)
		if fault.Reason == "" {
			u.take(e)
		} else {
			u.pass(e)
			u.leave(e.path, fault.Reason, fault.Secret)
		}
		return err
	}
	return nil
}

func (j *judge) faultOnDisk(ctx context.Context, tree *os.Root, e entry) (holdback.Fault, error) {
	info, err := tree.Lstat(e.path)
	if err != nil || info.IsDir() { // It was deleted.
		return holdback.Fault{}, nil //nolint:nilerr // Git meets any other error too.
	}
	file := holdback.File{Path: e.path, New: e.committed == "", Size: info.Size()}
	if info.Mode()&fs.ModeSymlink != 0 {
		file.Link, err = tree.Readlink(e.path)
	} else {
		file.Content, err = readStart(tree, e.path, holdback.MaxSize)
	}
	if err != nil {
		return holdback.Fault{}, diskError("read "+e.path, err)
	}
	if file.Size > holdback.MaxSize {
		// Git LFS commits only a pointer.
		if out, _ := j.repo.ask(ctx, "check-attr", "-z", "filter", "--", e.path); strings.HasSuffix(out, "\x00lfs\x00") {
			file.Size = 0
		}
	}
	return j.fault(ctx, file, "", func() string {
		if file.Link != "" {
			id, _ := j.repo.run(ctx, command{args: []string{"hash-object", "--stdin"}, stdin: file.Link})
			return strings.TrimSpace(id)
		}
		id, _ := j.repo.ask(ctx, "hash-object", "--no-filters", "--", e.path)
		return id
	}), ctx.Err()
}

func readStart(tree *os.Root, name string, limit int64) ([]byte, error) {
	file, err := openRegular(tree.OpenFile, name)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(file, limit))
	return content, errors.Join(err, file.Close())
}

// stageWork makes the index hold the work and nothing that is left out, and returns its tree.
func (x *sideIndex) stageWork(ctx context.Context, u Uncommitted) (tree string, err error) {
	if len(u.conflicts) > 0 {
		return "", errorf(ErrRefused, "%q has unresolved conflicts; resolve them, or abort the merge", x.repo.Root)
	}
	if len(u.unstage) > 0 {
		x.do(ctx, command{args: []string{"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"}, stdin: joinRecords(u.unstage)})
	}
	x.feed(ctx, u.stage, "update-index", "--add", "--remove", "--replace")
	tree = strings.TrimSpace(x.run(ctx, "write-tree"))
	return tree, x.err
}
