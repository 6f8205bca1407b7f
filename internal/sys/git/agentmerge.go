package git

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover"
)

// mergeHead returns the commit that is being merged, or "".
func (r *Repo) mergeHead() string { return readLine(filepath.Join(r.gitDir, "MERGE_HEAD")) }

// BeginMerge leaves the checkout as `git merge --no-commit` would, but with base as the merge base.
// It does nothing if HEAD has the commit, or if a merge is under way. The error wraps [ErrRefused]
// if uncommitted work is in the way. Unless own is set, the commit's changes do not count as the branch's work.
func (c *Checkout) BeginMerge(ctx context.Context, base, commit string, own bool) error {
	return c.update(ctx, func() error {
		base, commit, err := c.source.resolveBoth(ctx, base, commit)
		if err != nil {
			return err
		}
		if !own && !slices.Contains(c.record.Merged, commit) {
			c.record.Merged = append(c.record.Merged, commit)
		}
		if err := c.pin(ctx, refList{}, commit); err != nil || c.mergeHead() != "" {
			return err
		}
		head, err := c.Resolve(ctx, "HEAD")
		if err != nil {
			return err
		}
		if has, err := c.descends(ctx, head, commit); err != nil || has {
			return err
		}
		if current, err := c.Branch(ctx); err != nil {
			return err
		} else if current != c.record.Branch {
			return errorf(ErrRefused, "%q is not on its branch; run `git switch %s` there", c.Root, c.record.Branch)
		}
		if err := c.share(ctx, head); err != nil {
			return err
		}
		draft, stages, err := c.source.draftMerge(ctx, head, Span{base, commit})
		if err != nil {
			return err
		}
		c.record.Conflicts = []byte(stages)
		if err := c.pin(ctx, refList{}, draft); err != nil {
			return err
		}
		c.fetchLFS(ctx, commit)
		return c.orTakeBack(ctx, head, draft, "try again", func(note *os.File) error { return c.writeMerge(ctx, note, Span{head, draft}, commit, stages) })
	})
}

// MoveBranch takes a branch of the source to any other commit, and the checkout follows at its next sync.
// merged, if set, is a commit that this takes in from elsewhere, and whose changes are not the branch's work.
func (c *Checkout) MoveBranch(ctx context.Context, branch string, span Span, merged string) error {
	return c.update(ctx, func() error {
		if merged != "" && exists(c.recordFile()) && !slices.Contains(c.record.Merged, merged) {
			c.record.Merged = append(c.record.Merged, merged)
			if err := c.pin(ctx, refList{}, merged); err != nil {
				return err
			}
		}
		if forward, err := c.source.descends(ctx, span.To, span.From); err != nil {
			return err
		} else if forward {
			return c.source.FastForward(ctx, branch, span.From, span.To)
		}
		if tree, err := c.source.holder(ctx, branch); err != nil {
			return err
		} else if tree != nil {
			return errorf(ErrRefused, "the branch %q must be rewritten, and is checked out in %q; switch that to another", branch, tree.Root)
		}
		return c.source.updateRef(ctx, branch, heads+branch, span.To, span.From)
	})
}

// draftMerge returns a commit with the files as a merge leaves them, markers included, and the
// index's entries for those that conflict. With that commit, a merge that is cut off can be taken back.
func (r *Repo) draftMerge(ctx context.Context, head string, span Span) (draft, stages string, err error) {
	room, err := r.newMergeRoom(head, false)
	if err != nil {
		return "", "", err
	}
	defer room.close()
	room.full, room.env = true, []string{"GITHEAD_" + head + "=HEAD"}
	tree, _, err := room.merge(ctx, head, span)
	if err == nil && tree == "" {
		tree, stages, err = room.withMarkers(ctx)
	}
	if err != nil {
		return "", "", err
	}
	draft, err = builder{room: room, trees: map[string]string{}}.commit(ctx, tree, "Begin a merge\n", nil, head, span.To)
	return draft, stages, err
}

// withMarkers returns the tree of the files in a full room after a conflict, and the unmerged entries.
func (m *mergeRoom) withMarkers(ctx context.Context) (tree, stages string, err error) {
	if stages, err = m.run(ctx, "ls-files", "-z", "--unmerged"); err != nil {
		return "", "", err
	}
	for _, s := range parseStages(stages) {
		if s.Mode == submoduleMode && err == nil && s.stage == "2" { // The room has no submodule that git could ask.
			_, err = m.run(ctx, "update-index", "--add", "--replace", "--cacheinfo", s.Mode+","+s.ID+","+s.path)
		}
	}
	if err == nil {
		_, err = m.run(ctx, "add", "--all", "--force")
	}
	if err == nil {
		tree, err = m.run(ctx, "write-tree")
	}
	return strings.TrimSpace(tree), stages, err
}

// A stagedSide is one side of a file that conflicts.
type stagedSide struct {
	Blob
	stage, path string
}

func parseStages(stages string) (sides []stagedSide) {
	for _, record := range records(stages) {
		facts, path, _ := strings.Cut(record, "\t")
		if f := strings.Fields(facts); len(f) == 3 {
			sides = append(sides, stagedSide{Blob{f[0], f[1]}, f[2], path})
		}
	}
	return sides
}

// writeMerge writes MERGE_HEAD last, since the merge is not taken back once that is there.
func (c *Checkout) writeMerge(ctx context.Context, note *os.File, files Span, commit, stages string) error {
	var entries strings.Builder
	for _, s := range parseStages(stages) { // Mode 0 removes the file's merged entry.
		entries.WriteString("0 " + strings.Repeat("0", len(commit)) + "\t" + s.path + "\x00")
	}
	for _, step := range []command{
		{args: []string{"update-index", "-q", "--ignore-missing", "--ignore-submodules", "--refresh"}},
		{args: []string{"read-tree", "-m", "-u", files.From, files.To}},
		{args: []string{"update-index", "-z", "--index-info"}, stdin: entries.String() + stages},
	} {
		step.access, step.hold = writesFiles, note
		if _, err := c.run(ctx, step); err != nil {
			return err
		}
	}
	return diskError("write to the repository", errors.Join(
		c.writeGitFile("MERGE_MSG", "Merge commit "+commit+"\n"), c.writeGitFile("MERGE_MODE", "no-ff"), c.writeGitFile("MERGE_HEAD", commit+"\n")))
}

// dropConflicts takes back the step of writeMerge that made files unmerged. They get their entries in draft again.
func (r *Repo) dropConflicts(ctx context.Context, draft string) error {
	if r.notes == nil || len(r.notes.Conflicts) == 0 {
		return nil
	}
	unmerged, err := r.differing(ctx, "--cached", "--diff-filter=U", draft)
	if err == nil && len(unmerged) > 0 {
		_, err = r.run(ctx, command{
			args: []string{"reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul", draft}, access: writesGitDir,
			stdin: joinRecords(slices.Collect(maps.Keys(unmerged))),
		})
	}
	return err
}

var markerLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(?:(?:<{7,}|>{7,}|\|{7,}) [^\r\n]*|={7}\r?$)`) })

// AcceptResolutions takes the files that conflicted in [Checkout.BeginMerge] as they are now, whether
// or not they were staged. The error wraps [ErrRefused] if one has a marker that neither side had.
func (c *Checkout) AcceptResolutions(ctx context.Context) error {
	if len(c.record.Conflicts) == 0 {
		return nil
	}
	return c.update(ctx, func() error {
		sides := parseStages(string(c.record.Conflicts))
		if marked, err := c.marked(ctx, sides); err != nil {
			return err
		} else if len(marked) > 0 {
			return errorf(ErrRefused, "the merge still has conflict markers in %s; resolve them", summarize(strings.Join(marked, ", "), nil))
		}
		out, err := c.run(ctx, command{args: []string{"ls-files", "-z", "--unmerged"}})
		var paths []string
		for _, s := range parseStages(out) {
			if slices.ContainsFunc(sides, func(side stagedSide) bool { return side.path == s.path }) {
				paths = append(paths, s.path)
			}
		}
		if len(paths) > 0 {
			_, err = c.run(ctx, command{
				args: []string{"add", "--all", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"}, access: writesGitDir,
				config: []string{"core.safecrlf=false"}, stdin: joinRecords(slices.Compact(paths)),
			})
		}
		if err != nil {
			return err
		}
		c.record.Conflicts = nil
		return c.save()
	})
}

// marked returns the files that have a conflict marker which none of their sides has.
func (c *Checkout) marked(ctx context.Context, sides []stagedSide) ([]string, error) {
	tree, err := os.OpenRoot(c.Root)
	if err != nil {
		return nil, diskError("read the work tree", err)
	}
	defer tree.Close()
	markers := map[string][]string{}
	for _, s := range sides {
		if _, seen := markers[s.path]; !seen {
			content, _ := readStart(tree, s.path, maxOutput) // One that is gone, or is no plain file, has none.
			markers[s.path] = markerLine().FindAllString(string(content), -1)
		}
		if len(markers[s.path]) == 0 || s.Mode == submoduleMode {
			continue
		}
		content, err := c.source.ask(ctx, "cat-file", "blob", s.ID)
		if err != nil {
			return nil, err
		}
		for _, own := range markerLine().FindAllString(content, -1) {
			markers[s.path] = slices.DeleteFunc(markers[s.path], func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(own) })
		}
	}
	maps.DeleteFunc(markers, func(_ string, lines []string) bool { return len(lines) == 0 })
	return slices.Sorted(maps.Keys(markers)), nil
}

// checkMergeIsWhole fails if a merge would lose the other side's changes to a file, since that is left out.
func (c *Checkout) checkMergeIsWhole(ctx context.Context, u Uncommitted) error {
	var held []string
	for _, name := range u.unstage {
		if slices.ContainsFunc(u.LeftOut, func(l drover.LeftOut) bool { return l.Path == name || nested(name, strings.TrimSuffix(l.Path, "/")) }) {
			held = append(held, name)
		}
	}
	if len(held) == 0 {
		return nil
	}
	out, err := c.ask(ctx, append([]string{"diff-tree", "-r", "-z", "--name-only", "HEAD", "MERGE_HEAD", "--"}, held...)...)
	if err != nil || out == "" {
		return err
	}
	return errorf(ErrRefused, "the merge cannot be committed without %s, which drover leaves out; put that right", summarize(strings.Join(records(out), ", "), nil))
}

// lastMerged returns the latest commit of [Checkout.BeginMerge] that came in a span, or "".
func (c *Checkout) lastMerged(ctx context.Context, span Span) (string, error) {
	for _, commit := range slices.Backward(c.record.Merged) {
		if has, err := c.source.Contains(ctx, span.To, commit); err != nil {
			return "", err
		} else if !has {
			continue
		}
		if had, err := c.source.descends(ctx, span.From, commit); err != nil || !had {
			return commit, err
		}
	}
	return "", nil
}

// WorkTree returns the tree that a commit of the work would have now, and what it would leave out.
// A file that conflicts is taken as it is.
func (c *Checkout) WorkTree(ctx context.Context) (tree string, leftOut []drover.LeftOut, err error) {
	u, err := c.Uncommitted(ctx)
	if err == nil {
		u.stage, u.conflicts = append(u.stage, u.conflicts...), nil
		tree, err = c.writeWorkTree(ctx, "HEAD", u)
	}
	return tree, u.LeftOut, err
}
