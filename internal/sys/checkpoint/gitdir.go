package checkpoint

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/sys/git/gitfile"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A layout says which paths of some snapshots are git's own.
type layout struct {
	gitDirs map[string]bool
	// checkouts has each work tree by its top.
	checkouts map[string]checkout
}

type checkout struct{ top, gitDir, commonDir string }

// layoutOf takes each checkout from the first snapshot that has it.
func (b *blobs) layoutOf(snapshots ...snapshot) layout {
	l := layout{gitDirs: map[string]bool{}, checkouts: map[string]checkout{}}
	for _, s := range snapshots {
		for _, dir := range s.roots[1:] {
			l.gitDirs[dir] = true
		}
		for path, e := range s.entries {
			if !strings.HasSuffix(path, "/.git") && !strings.HasSuffix(path, "/HEAD") {
				continue
			}
			dir := filepath.Dir(path)
			if filepath.Base(path) == "HEAD" {
				// Submodules and linked work trees have their git folders inside another.
				inGit := strings.Contains(dir, "/.git/") || !pathutil.Within(dir, s.roots[0])
				if inGit && (s.entries[dir+"/objects"].isFolder() || s.entries[dir+"/commondir"].exists()) {
					l.gitDirs[dir] = true
				}
				continue
			}
			if e.isFolder() {
				l.gitDirs[path] = true
			}
			if _, known := l.checkouts[dir]; !known && pathutil.Within(dir, s.roots[0]) {
				gitDir, commonDir := findGitDirs(dir, b.reader(s))
				l.checkouts[dir] = checkout{dir, gitDir, commonDir}
			}
		}
	}
	return l
}

// split returns the git folder that holds a path and the path from there, or "" twice.
func (l layout) split(path string) (gitDir, name string) {
	for dir := path; dir != "/"; {
		if dir = filepath.Dir(dir); l.gitDirs[dir] {
			return dir, path[len(dir)+1:]
		}
	}
	return "", ""
}

// isWork reports whether a path is outside every git folder.
func (l layout) isWork(path string) bool {
	gitDir, _ := l.split(path)
	return gitDir == "" && !l.gitDirs[path]
}

// checkoutOf returns the zero value for a path that is in none.
func (l layout) checkoutOf(path string) checkout {
	for dir := path; dir != "/"; {
		dir = filepath.Dir(dir)
		if c, is := l.checkouts[dir]; is {
			return c
		}
	}
	return checkout{}
}

// userOf returns the checkout whose HEAD and index are in a git folder, if it is in the snapshots.
func (l layout) userOf(gitDir string) (checkout, bool) {
	for _, c := range l.checkouts {
		if c.gitDir == gitDir {
			return c, true
		}
	}
	return checkout{}, false
}

// touched lists the git folders that hold any of some paths, in order.
func (l layout) touched(paths []string) []string {
	dirs := map[string]bool{}
	for _, path := range paths {
		if gitDir, _ := l.split(path); gitDir != "" {
			dirs[gitDir] = true
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}

const (
	stashRef = "refs/stash"
	stashLog = "logs/refs/stash"
)

// These tell the files of a git folder apart, by their paths from there.

func isObject(name string) bool {
	return strings.HasPrefix(name, "objects/") && name != "objects/info/alternates"
}

func isRef(name string) bool { return name == "packed-refs" || strings.HasPrefix(name, "refs/") }

// isDrovers is true of the refs that drover moves for sessions with a worktree.
func isDrovers(ref string) bool {
	return pathutil.Within(ref, "refs/heads/drover") || pathutil.Within(ref, "refs/drover")
}

func isConfig(name string) bool { return name == "config" || name == "config.worktree" }

// steersGit is true of the files that say which programs git runs, or where it finds those that do.
func steersGit(name string) bool {
	return isConfig(name) || name == "commondir" || pathutil.Within(name, "hooks") && !strings.HasSuffix(name, ".sample")
}

// A gitView reads one git folder of a snapshot.
type gitView struct {
	blobs *blobs
	snapshot
	dir string
}

func (b *blobs) view(s snapshot, gitDir string) gitView { return gitView{b, s, gitDir} }

func (v gitView) entry(name string) entry { return v.entries[filepath.Join(v.dir, name)] }
func (v gitView) read(name string) string { return v.blobs.text(v.entry(name), maxGitFile) }
func (v gitView) exists() bool            { return v.entry("HEAD").isFile() }
func (v gitView) head() string            { return strings.TrimSpace(v.read("HEAD")) }
func (v gitView) stash() []gitfile.LogEntry {
	if v.refs()[stashRef] == "" {
		return nil
	}
	return gitfile.ParseLog(v.read(stashLog))
}

// refs has the value of each, which is an object or "ref: " and another.
func (v gitView) refs() map[string]string {
	refs := gitfile.PackedRefs(v.read("packed-refs"))
	for _, path := range v.under(v.dir + "/refs") {
		if e := v.entries[path]; e.isFile() {
			refs[path[len(v.dir)+1:]] = strings.TrimSpace(v.blobs.text(e, smallFile))
		}
	}
	return refs
}

func (b *blobs) format(s snapshot, c checkout) gitfile.Format {
	return gitfile.FormatOf(b.view(s, c.commonDir).read("config"))
}

func (b *blobs) index(s snapshot, c checkout) (gitfile.Index, error) {
	v := b.view(s, c.gitDir)
	if v.entry("index").unsaved() {
		return nil, gitfile.ErrIndex
	}
	return gitfile.ParseIndex([]byte(v.read("index")), b.format(s, c))
}

// headCommit is empty on a branch that has no commit yet.
func (b *blobs) headCommit(s snapshot, c checkout) string {
	head := b.view(s, c.gitDir).head()
	if branch, is := strings.CutPrefix(head, "ref: "); is {
		head = b.view(s, c.commonDir).refs()[branch]
	}
	if !gitfile.IsID(head) {
		return ""
	}
	return head
}

// differences lists the keys whose values differ, in order.
func differences(a, b map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	return sorted(slices.DeleteFunc(keys, func(key string) bool { return a[key] == b[key] }))
}

// missing lists the entries of one stash that another lacks.
func missing(these, other []gitfile.LogEntry) []gitfile.LogEntry {
	return slices.DeleteFunc(slices.Clone(these), func(e gitfile.LogEntry) bool { return inStash(other, e) })
}

func inStash(stash []gitfile.LogEntry, e gitfile.LogEntry) bool {
	return slices.ContainsFunc(stash, func(other gitfile.LogEntry) bool { return other.ID == e.ID })
}
