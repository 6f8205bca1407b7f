package policy

import (
	"errors"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/shell"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// A judge decides one call. What it learns of the world is forgotten with it.
type judge struct {
	policy *Policy
	call   *tool.Call
	site   *Site
	world  World

	// cwd is that of the command being judged.
	cwd string
	// entries are the names looked up so far, and the links that the line makes.
	entries map[string]entry
	// checkouts are the branches that the line switches to, in order.
	checkouts []checkout
	// sweeps has the folders that the line goes through, and whether that takes in a .git.
	sweeps map[string]bool
	// cloned and dotGlob are set once the line has run git clone, and has had * match hidden names.
	cloned, dotGlob bool

	work   int
	listed int

	act     act
	weighed bool
	verdict Verdict
	rank    int
	err     error
}

// An act is the unit that rules match: a command, a file, a command with one of
// its files, or a call that has neither.
type act struct {
	command *command
	file    *file
	// redirect is set if it is the shell that opens the file.
	redirect bool
}

// passive acts need no rule to allow them, though a rule may forbid them.
func (a *act) passive() bool { return a.command != nil && a.command.Passive && !a.redirect }

// A command is a simple command with the files that it names.
type command struct {
	*shell.Command
	files []file
	// inert is set if it does nothing but print, and use its files as they say.
	inert bool
	push  pushRisk
	// hazards says which of the [hazards] it is, or starts.
	hazards [len(hazards)]bool
}

func (j *judge) judgeCall() {
	if !shell.Known(j.call.Command + j.call.Dir + strings.Join(j.call.Paths, "")) {
		j.err = errors.New("it holds the noncharacter U+FDD0")
		return
	}
	j.cwd = j.site.dir
	if j.call.Dir != "" {
		j.cwd = shell.Join(j.site.dir, j.site.expandHome(j.call.Dir))
	}
	j.judgePaths()
	if j.call.Command != "" {
		j.judgeLine()
	}
	if !j.weighed {
		j.weigh(act{})
	}
}

func (j *judge) judgePaths() {
	paths := j.call.Paths
	var u use
	switch j.call.Kind {
	case drover.ToolRead:
		u.access = reads
	case drover.ToolSearch:
		if u = (use{access: reads, tree: true}); shell.Among(j.call.Name, "Glob glob LS list list_directory ToolSearch") {
			u = use{access: looks}
		}
		if len(paths) == 0 {
			paths = []string{"."}
		}
	case drover.ToolEdit:
		u.access = writes
	case drover.ToolDelete:
		u = use{access: removes, tree: true}
	case drover.ToolMove:
		u = use{access: moves, tree: true}
	default:
		u.access = mentions
	}
	for _, name := range paths {
		u.name = j.site.expandHome(name)
		f := j.locate(u)
		j.weigh(act{file: &f})
	}
}

func (j *judge) judgeLine() {
	commands, err := shell.Read(j.call.Command, j.cwd, j)
	if err != nil {
		j.err = err
	}
	for i := 0; i < len(commands) && j.err == nil; i++ {
		j.judgeCommand(&commands[i])
	}
}

func (j *judge) judgeCommand(simple *shell.Command) {
	j.cwd = simple.Dir
	c := &command{Command: simple}
	for _, redirect := range c.Redirects {
		u := use{name: redirect.Path, access: reads}
		if redirect.Write {
			u.access = writes
		}
		files := j.appendFiles(nil, u)
		for i := range files {
			j.weigh(act{command: c, file: &files[i], redirect: true})
		}
	}
	if len(c.Args) == 0 {
		return
	}
	for _, u := range usesOf(simple) {
		c.files = j.appendFiles(c.files, u)
	}
	c.inert, c.push = isInert(simple), j.followGit(simple)
	if j.followSweep(simple); !c.Passive {
		j.findHazards(c, simple, true, 0)
	}
	if !c.inert || len(c.files) == 0 {
		j.weigh(act{command: c})
	}
	for i := range c.files {
		j.weigh(act{command: c, file: &c.files[i]})
	}
	j.followLink(simple)
}

// LookupEnv is for [shell.Host].
func (j *judge) LookupEnv(name string) (string, bool) {
	value, ok := j.site.env[name]
	return value, ok
}

// WorkTree is for [shell.Host].
func (j *judge) WorkTree(dir string) string { return j.repo(dir).Root }

// maxWork bounds the steps of a call, where a system call is worth lookupCost.
const (
	maxWork    = 2_000_000
	lookupCost = 50
)

func (j *judge) spend(steps int) bool {
	if j.work += steps; j.work > maxWork && j.err == nil {
		j.err = errors.New("it names too many files")
	}
	return j.err == nil
}
