package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A gitCall is the arguments of git, split at its subcommand.
type gitCall struct {
	global shell.Options
	verb   string
	args   []string
}

func readGit(args []string) gitCall {
	g := gitCall{global: shell.Leading(args, "-C -c --git-dir --work-tree --namespace --config-env")}
	if len(g.global.Operands) > 0 {
		g.verb, g.args = g.global.Operands[0], g.global.Operands[1:]
	}
	return g
}

// dir is where git works, from the command's directory.
func (g gitCall) dir(last string) string {
	dir := "."
	for _, flag := range g.global.Flags {
		if (flag.Name == "-C" || flag.Name == last) && flag.Value != "" && len(dir) < 4096 {
			dir = shell.Join(dir, flag.Value)
		}
	}
	return dir
}

func (u *uses) ofGit(args []string) {
	g := readGit(args)
	dir := g.dir("--work-tree")
	if dir != "." {
		u.add(looks, false, dir)
	}
	var named uses
	switch g.verb {
	case "push", "fetch", "pull", "switch", "branch", "merge", "rebase", "remote":
	case "clean":
		if o := shell.Parse(g.args, "-e --exclude"); !o.Has("-n", "--dry-run") {
			for _, name := range orHere(o.Operands) {
				named.add(removes, true, everythingIn(name))
			}
		}
	case "rm":
		o := shell.Parse(g.args, "")
		if !o.Has("--cached") {
			named.add(removes, false, o.Operands...)
		}
	default:
		o := shell.Parse(g.args, "-m --message --grep -S -G -e")
		for _, operand := range o.Operands {
			named.mention(operand)
		}
		named.add(writes, false, o.Value("--output"))
	}
	for _, n := range named {
		if n.name != "" {
			u.add(n.access, n.tree, shell.Join(dir, n.name))
		}
	}
}

// A checkout is a change of branch that an earlier command of the line makes.
type checkout struct {
	dir string
	// branch is "" if it is not known.
	branch string
	// orPath is set if git would take it for a path, should one exist.
	orPath bool
}

// followGit notes changes of branch, and says what a push would do.
func (j *judge) followGit(c *shell.Command) pushRisk {
	if c.Program() == "gh" && len(c.Args) > 3 && c.Args[1] == "pr" && c.Args[2] == "checkout" {
		j.checkouts = append(j.checkouts, checkout{dir: j.cwd, branch: "pull/" + c.Args[3]})
	}
	if program := c.Program(); program != "git" && program != shell.Unknown {
		return safePush
	}
	g := readGit(c.Args[1:])
	dir := shell.Join(j.cwd, g.dir("--git-dir"))
	switch g.verb {
	case "push":
		if c.Program() == "git" || len(g.args) > 0 && shell.IsFlag(g.args[0]) {
			return j.pushRisk(g, dir)
		}
	case "checkout", "switch":
		o := shell.Parse(g.args, "-b -B -c -C --create --orphan")
		if created := o.Value("-b", "-B", "-c", "-C", "--create", "--orphan"); created != "" {
			j.checkouts = append(j.checkouts, checkout{dir: dir, branch: created})
		} else if len(o.Operands) == 1 && !slices.Contains(g.args, "--") && o.Operands[0] != "HEAD" {
			branch := o.Operands[0]
			if o.Has("-t", "--track") {
				_, branch, _ = strings.Cut(branch, "/")
			} else if branch == "-" || strings.HasPrefix(branch, "@{") {
				branch = ""
			}
			j.checkouts = append(j.checkouts, checkout{dir, branch, g.verb == "checkout"})
		}
	case "branch":
		if o := shell.Parse(g.args, ""); o.Has("-m", "-M", "--move") && len(o.Operands) == 1 {
			j.checkouts = append(j.checkouts, checkout{dir: dir, branch: o.Operands[0]})
		}
	}
	return safePush
}

func (j *judge) repo(dir string) (repo Repo) {
	if dir = j.locate(use{name: dir}).path; shell.Known(dir) && j.spend(100*lookupCost) {
		repo, j.err = j.world.Repo(dir)
	}
	return repo
}

// branchNow is the branch of a repo once the line's checkouts have run.
func (j *judge) branchNow(repo Repo, dir string) string {
	root := cmp.Or(repo.Root, j.locate(use{name: dir}).path)
	for _, c := range slices.Backward(j.checkouts) {
		if !pathutil.Within(j.locate(use{name: c.dir}).path, root) {
			continue
		}
		if !c.orPath || c.branch == "" || isDefault(c.branch, repo) || !j.locate(use{name: shell.Join(c.dir, c.branch)}).exists {
			return c.branch
		}
	}
	return repo.Branch
}
