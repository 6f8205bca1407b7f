package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A mergeRoom is a temporary repository in which git merges the objects of another, as
// `git merge` would. Its work tree is sparse, and starts with only the files of attributes.
// Git 2.30 has no way to merge without one.
type mergeRoom struct {
	repo *Repo
	dir  string
	// full has it write all files.
	full bool
	env  []string
}

// newMergeRoom takes the repository's settings and attributes. With textOnly it ignores
// merge drivers, since one that keeps a side would hide a difference. id is any of its objects.
func (r *Repo) newMergeRoom(id string, textOnly bool) (*mergeRoom, error) {
	dir, err := r.newScratch()
	if err != nil {
		return nil, err
	}
	attributes := readLine(filepath.Join(r.commonDir, "info", "attributes")) + "\n* !filter\n"
	if textOnly {
		attributes += "* merge=text\n"
	}
	config := formatSettings([]setting{
		{"core.repositoryformatversion", "1"}, {"extensions.objectformat", string(formatOf(id))}, {"include.path", filepath.Join(r.commonDir, "config")},
	})
	for _, name := range []string{"tree", "git/refs", "git/info"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	for name, content := range map[string]string{
		"HEAD": "ref: refs/heads/none\n", "config": config, "info/attributes": attributes, "info/sparse-checkout": ".gitattributes\n",
		"shallow": readLine(filepath.Join(r.commonDir, "shallow")),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, "git", name), []byte(content), 0o600))
	}
	room := &mergeRoom{repo: r, dir: dir}
	if err != nil {
		room.close()
		return nil, diskError("make a temporary folder", err)
	}
	return room, nil
}

func (m *mergeRoom) close() { _ = removeAll(m.dir) }

func (m *mergeRoom) run(ctx context.Context, args ...string) (string, error) {
	return m.repo.run(ctx, command{
		args: args, access: writesObjects, write: []string{m.dir}, tree: filepath.Join(m.dir, "tree"), gitDir: filepath.Join(m.dir, "git"),
		env: append([]string{"GIT_OBJECT_DIRECTORY=" + filepath.Join(m.repo.commonDir, "objects")}, m.env...),
		config: []string{
			"core.sparseCheckout=" + strconv.FormatBool(!m.full), "core.sparseCheckoutCone=false", "index.sparse=false", "core.splitIndex=false", "core.ignoreStat=false",
			"core.safecrlf=false", "merge.verbosity=0",
		},
	})
}

// merge returns the tree that a commit would have with the changes of a span, or else the files that conflict.
func (m *mergeRoom) merge(ctx context.Context, onto string, span Span, options ...string) (tree string, conflicts []string, err error) {
	if err := m.repo.fetchMissing(ctx, onto, span.From, span.To); err != nil {
		return "", nil, err
	}
	err = errors.Join(removeAll(filepath.Join(m.dir, "tree")), removeAll(filepath.Join(m.dir, "git", "index")), os.Mkdir(filepath.Join(m.dir, "tree"), 0o700))
	if err != nil {
		return "", nil, diskError("make a temporary folder", err)
	}
	if _, err := m.run(ctx, "read-tree", "--reset", "-u", onto); err != nil {
		return "", nil, err
	}
	_, err = m.run(ctx, slices.Concat([]string{"merge-recursive"}, options, []string{span.From, "--", onto, span.To})...)
	if err == nil {
		tree, err = m.run(ctx, "write-tree")
		return strings.TrimSpace(tree), nil, err
	} else if !answeredNo(err) {
		return "", nil, err
	}
	out, err := m.run(ctx, "ls-files", "-z", "--unmerged")
	for _, side := range parseStages(out) {
		conflicts = append(conflicts, side.path)
	}
	if err == nil && len(conflicts) == 0 { // Git blames no file if it cannot tell where a folder went.
		out, err = m.run(ctx, "diff-tree", "-r", "-z", "--name-only", span.From, span.To, "--")
		conflicts = records(out)
	}
	return "", slices.Compact(conflicts), err
}
