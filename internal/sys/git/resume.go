package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Git writes the files of a merge one by one, and leaves them as they are if the disk fills or it
// is killed. So a merge begins only if nobody has changed its files, and with a note in git's
// folder. While that is there, a file that is missing or has the start of its new content is git's.

// mergeNote has the commit that a merge goes to, and then the one that it comes from.
const mergeNote = "drover-merge"

// orTakeBack runs a merge that changes the files from one commit's to another's, and leaves them as they
// were if that fails. The merge's gits must hold the note. next is what to do after a refusal.
func (r *Repo) orTakeBack(ctx context.Context, from, to, next string, merge func(note *os.File) error) error {
	unlock, err := lock(ctx, filepath.Join(r.gitDir, mergeNote))
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.takeBack(ctx, true); err != nil {
		return err
	}
	tree, err := os.OpenRoot(r.Root)
	if err != nil {
		return diskError("read the work tree", err)
	}
	defer tree.Close()
	seeming, err := r.checkWay(ctx, tree, from, to, next)
	if err != nil {
		return err
	}
	if err := r.writeGitFile(mergeNote, to+" "+from); err != nil {
		return diskError("write to the repository", err)
	}
	note, err := r.holdNote(ctx)
	if err != nil {
		return err
	}
	for _, name := range seeming {
		_ = tree.Remove(name) // Git does not mind a file that is missing. If it stays, the merge names it.
	}
	err = merge(note)
	if _ = note.Close(); err == nil {
		return r.dropNote()
	}
	exit, exited := errors.AsType[*exitError](err)
	return cmp.Or(r.takeBack(context.WithoutCancel(ctx), !exited || exit.code < 0), err)
}

// checkWay fails with [ErrRefused] if somebody has changed a file of a merge. It returns
// those that only look changed, for which git would refuse it too.
func (r *Repo) checkWay(ctx context.Context, tree *os.Root, from, to, next string) (seeming []string, err error) {
	changes, changesErr := r.Changes(ctx, from, to)
	entries, statusErr := r.status(ctx, "--untracked-files=no")
	if err := cmp.Or(changesErr, statusErr); err != nil {
		return nil, err
	}
	local, removed := map[string]entry{}, map[string]bool{}
	for _, e := range entries {
		local[e.path] = e
	}
	for _, change := range changes {
		if change.After == "" {
			removed[fold(change.Path)] = true // Some file systems know no letter case.
		}
	}
	var inTheWay []string
	for _, change := range changes {
		switch e, changed := local[change.Path]; {
		case changed && e.submodule && !e.staged:
		case changed && !e.staged && e.onlyLooksChanged(tree):
			seeming = append(seeming, change.Path)
		case changed, change.Before == "" && !removed[fold(change.Path)] && r.hasFile(change.Path):
			inTheWay = append(inTheWay, change.Path)
		}
	}
	if len(inTheWay) > 0 {
		return nil, r.refusal(summarize(strings.Join(inTheWay, ", "), nil), next)
	}
	return seeming, nil
}

// hasFile reports whether a file or a link is at a path of the work tree, with no link on the way to it.
func (r *Repo) hasFile(name string) bool {
	file := filepath.Join(r.Root, name)
	info, err := os.Lstat(file)
	return err == nil && !info.IsDir() && isRealDir(filepath.Dir(file)) && !slices.Contains(strings.Split(fold(name), "/"), fold(".git"))
}

func (r *Repo) dropNote() error {
	dir, err := r.openDir(r.gitDir)
	if err == nil {
		err = errors.Join(dir.RemoveAll(mergeNote), dir.Close())
	}
	return diskError("write to the repository", err)
}

// TakeBack undoes a merge of drover's that was cut off in this work tree, if there was
// one. A file that somebody has written or staged since stays as it is.
func (r *Repo) TakeBack(ctx context.Context) error {
	unlock, err := lock(ctx, filepath.Join(r.gitDir, mergeNote))
	if err != nil {
		return err
	}
	defer unlock()
	return r.takeBack(ctx, true)
}

// takeBack is told whether git may have been killed, since otherwise no lock is the merge's.
func (r *Repo) takeBack(ctx context.Context, killed bool) error {
	to, from, _ := strings.Cut(readLine(filepath.Join(r.gitDir, mergeNote)), " ")
	if !isObjectID(to) {
		return nil
	}
	note, err := r.holdNote(ctx)
	if err != nil {
		return err
	}
	defer note.Close()
	if killed {
		err = r.clearLocks(ctx, note)
	}
	if err == nil && r.mergeHead() == "" {
		err = r.restore(ctx, from, to)
	}
	if err != nil && !errors.Is(err, ErrUnknown) {
		return fmt.Errorf("drover's merge of %.12s in %q was cut off, and the files that it changed are not yet put back: %w", to, r.Root, err)
	}
	return r.dropNote()
}

// unfinished returns the changes of a merge that HEAD lacks, less those to files that somebody has committed since.
func (r *Repo) unfinished(ctx context.Context, from, to string) ([]Change, error) {
	head, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	from = cmp.Or(from, head) // An earlier drover noted only one commit.
	changes, err := r.Changes(ctx, from, to)
	if err != nil || head == from {
		return changes, err
	}
	if done, err := r.descends(ctx, head, to); err != nil || done {
		return nil, err
	}
	since, err := r.Changes(ctx, from, head)
	committed := map[string]bool{}
	for _, change := range since {
		committed[change.Path] = true
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return committed[c.Path] }), err
}

// restore removes before it writes, so that it needs no more room than there was at first.
func (r *Repo) restore(ctx context.Context, from, to string) error {
	if err := r.dropConflicts(ctx, to); err != nil {
		return err
	}
	changes, err := r.unfinished(ctx, from, to)
	if err != nil || len(changes) == 0 {
		return err
	}
	touched, touchedErr := r.differing(ctx, "HEAD")
	staged, stagedErr := r.differing(ctx, "--cached", "HEAD")
	unlike, unlikeErr := r.differing(ctx, "--cached", to)
	if err := cmp.Or(touchedErr, stagedErr, unlikeErr); err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool {
		return c.Before != "" && !touched[c.Path] || staged[c.Path] && unlike[c.Path]
	})
	tree, err := os.OpenRoot(r.Root)
	if err != nil {
		return diskError("read the work tree", err)
	}
	defer tree.Close()

	var written, unstage, missing []string
	for _, change := range changes {
		if staged[change.Path] {
			unstage = append(unstage, change.Path)
		}
		if change.After != "" && r.hasFile(change.Path) {
			if ours, err := r.holdsStartOf(ctx, tree, change); err != nil {
				return err
			} else if ours {
				written = append(written, change.Path)
			}
		}
	}
	for _, name := range written {
		for name != "." && tree.Remove(name) == nil { // The folders above it go too, while they are empty.
			name = path.Dir(name)
		}
	}
	for _, change := range changes {
		if _, err := tree.Lstat(change.Path); change.Before != "" && errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, change.Path)
		}
	}
	index := r.useIndex(filepath.Join(r.gitDir, "index"), writesFiles)
	if len(unstage) > 0 {
		index.do(ctx, command{args: []string{"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"}, stdin: joinRecords(unstage)})
	}
	return r.rewrite(ctx, index, tree, missing)
}

// rewrite writes missing files from the index. It leaves none cut, which would then pass for somebody's edit.
func (r *Repo) rewrite(ctx context.Context, index *sideIndex, tree *os.Root, names []string) error {
	if index.feed(ctx, names, "checkout-index"); index.err != nil {
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return !r.hasFile(name) || !said(index.err, name) }) {
			_ = tree.Remove(name)
		}
	}
	return index.err
}

// differing returns the paths at which the work tree, or with --cached the index, may differ from a commit.
func (r *Repo) differing(ctx context.Context, args ...string) (map[string]bool, error) {
	out, err := r.run(ctx, command{
		args: slices.Concat([]string{"diff-index", "--name-only", "-z", "--no-renames", "--ignore-submodules=dirty"}, args, []string{"--"}), access: runsFilters,
	})
	paths := map[string]bool{}
	for _, name := range records(out) {
		paths[name] = true
	}
	return paths, err
}

// holdsStartOf reports whether a file has nothing but its new content, or the start of that.
func (r *Repo) holdsStartOf(ctx context.Context, tree *os.Root, change Change) (bool, error) {
	if target, err := tree.Readlink(change.Path); err == nil {
		wanted, err := r.run(ctx, command{args: []string{"cat-file", "blob", change.After}})
		return target == wanted, err
	}
	// The merge may have changed the attributes, so the content is tried as it is stored too.
	for _, form := range [][]string{{"blob"}, {"--filters", "--path=" + change.Path}} {
		file, err := openRegular(tree.OpenFile, change.Path)
		if err != nil {
			return false, diskError("read "+change.Path, err)
		}
		match := &startMatcher{start: file}
		_, err = r.run(ctx, command{args: slices.Concat([]string{"cat-file"}, form, []string{change.After}), access: runsFilters, output: match})
		matches := match.matches()
		if _ = file.Close(); matches || err != nil {
			return matches, err
		}
	}
	return false, nil
}

// A startMatcher finds out whether what is written to it begins with all of start.
type startMatcher struct {
	start   io.Reader
	differs bool
}

func (m *startMatcher) Write(data []byte) (int, error) {
	if !m.differs {
		own, err := io.ReadAll(io.LimitReader(m.start, int64(len(data))))
		m.differs = err != nil || !slices.Equal(own, data[:len(own)])
	}
	return len(data), nil
}

func (m *startMatcher) matches() bool {
	_, err := m.start.Read(make([]byte, 1))
	return !m.differs && errors.Is(err, io.EOF)
}
