package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

const gitFolder = ".git"

// deletesHistory reports whether a use removes a repository's .git, or a part of it
// without which commits are lost. Moving it away is no different.
func deletesHistory(j *judge, f *file) bool {
	if f.access < moves {
		return false
	}
	if _, top := j.site.scratch(f.path); top != "" || j.cloned && !f.exists {
		return false // It is a throwaway, or the line's own clone.
	}
	if root, vague := strings.CutSuffix(f.path, "/"+shell.Unknown); vague {
		if reaches, swept := j.sweeps[root]; swept {
			return reaches
		}
	}
	return f.named(holdsHistory)
}

func holdsHistory(name string) bool {
	name = strings.ToLower(name) // It is all the same to macOS.
	at := strings.LastIndex(name+"/", "/"+gitFolder+"/")
	if at < 0 || strings.HasSuffix(name, ".lock") || strings.HasPrefix(path.Base(name), "tmp_") {
		return false
	}
	part, _, _ := strings.Cut(strings.TrimPrefix(name[at+1+len(gitFolder):], "/"), "/")
	return part == "" || part == "*" || !shell.Known(part) || shell.Among(part, "head objects refs packed-refs reftable logs shallow modules lfs")
}

// followSweep notes whether a command that goes through a whole folder takes in its
// history. What it then deletes, or prints for another to delete, has no known name.
func (j *judge) followSweep(c *shell.Command) {
	args := c.Args[1:]
	namesGit := func() bool {
		return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, gitFolder) })
	}
	switch c.Program() {
	case "find":
		roots, expression := shell.FindRoots(args)
		for _, root := range roots {
			j.sweep(root, j.findsHistory(root, expression))
		}
	case "ls":
		o := shell.Parse(args, "")
		j.sweep(".", o.Has("-A", "-a") && !o.Has("-l") && len(o.Operands) == 0 && j.hasGit("."))
	case "rsync":
		if o := shell.Parse(args, rsyncValued); len(o.Operands) > 1 {
			target := o.Operands[len(o.Operands)-1]
			j.sweep(target, holdsHistory(j.locate(use{name: target}).path) || j.hasGit(target) && !namesGit())
		}
	case "grep", "egrep":
		if c.Piped && (!namesGit() || shell.Parse(args, grepValued).Has("-v")) {
			clear(j.sweeps) // It picks some of what was found.
		}
	case "git": // It never cleans or lists its own folder.
		clear(j.sweeps)
		j.cloned = j.cloned || readGit(args).verb == "clone"
	case "shopt":
		j.dotGlob = j.dotGlob || slices.Contains(args, "dotglob") && slices.Contains(args, "-s")
	}
}

func (j *judge) sweep(root string, reachesHistory bool) {
	if j.sweeps == nil {
		j.sweeps = map[string]bool{}
	}
	j.sweeps[j.locate(use{name: root}).path] = reachesHistory
}

func (j *judge) hasGit(dir string) bool { return j.locate(use{name: dir + "/" + gitFolder}).exists }

// findsHistory tries find's expression on some files that every repository has.
func (j *judge) findsHistory(root string, expression []string) bool {
	if !j.spend(20 * len(expression)) {
		return false
	}
	selects := func(names ...string) bool { return shell.FindSelects(expression, root, names) }
	folder := gitFolder + "/"
	switch {
	case holdsHistory(j.locate(use{name: root}).path):
		folder = ""
	case !j.hasGit(root): // Only a search for that very name is likely to meet one further down.
		return selects(gitFolder, "") && !selects("other", "") && !selects(".other", "")
	}
	return slices.ContainsFunc([]string{"HEAD", "refs/heads/main", "objects/pack/pack-0.pack"}, func(name string) bool {
		return selects(strings.Split(folder+name, "/")...)
	})
}
