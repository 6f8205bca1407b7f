package git

import (
	"context"
	"path/filepath"
)

// A sideIndex runs commands on an index that is not the work tree's own. After
// the first error it does nothing.
type sideIndex struct {
	repo   *Repo
	path   string
	access access
	config []string
	tree   string // as in a command
	err    error
}

func (r *Repo) useIndex(path string, a access, config ...string) *sideIndex {
	return &sideIndex{repo: r, path: path, access: a, config: append(config, "core.splitIndex=false", "core.ignoreStat=false")}
}

func (x *sideIndex) run(ctx context.Context, args ...string) string {
	return x.do(ctx, command{args: args})
}

// feed runs a command on a list of paths, unless it is empty.
func (x *sideIndex) feed(ctx context.Context, paths []string, args ...string) string {
	if len(paths) == 0 {
		return ""
	}
	return x.do(ctx, command{args: append(args, "-z", "--stdin"), stdin: joinRecords(paths)})
}

func (x *sideIndex) do(ctx context.Context, c command) (out string) {
	if x.err == nil {
		c.config, c.env = x.config, []string{"GIT_INDEX_FILE=" + x.path}
		c.access, c.tree = x.access, x.tree
		if x.access < writesGitDir { // The index is in a temporary folder.
			c.write = []string{filepath.Dir(x.path)}
		}
		out, x.err = x.repo.run(ctx, c)
	}
	return out
}
