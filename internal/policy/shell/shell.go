// Package shell works out which simple commands a line of shell would run, and
// with which arguments, without running any of it.
package shell

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Unknown stands in a word for text that only running the line would tell. It
// is a noncharacter, so it survives being parsed again by eval or sh -c.
const Unknown = "\ufdd0"

// Known reports whether no part of s is [Unknown].
func Known(s string) bool { return !strings.Contains(s, Unknown) }

// listed is the [Unknown] output of a search among the machine's processes or containers.
const listed = Unknown + "\ufdd1"

// IsListed reports whether s holds an id that a search such as pgrep or docker ps found.
func IsListed(s string) bool { return strings.Contains(s, listed) }

// vague stands for text that is made of texts in a way that is not known.
func vague(texts ...string) string {
	if slices.ContainsFunc(texts, IsListed) {
		return listed
	}
	return Unknown
}

// A Command is one simple command, with its words expanded but for globs.
type Command struct {
	// Args is empty for the redirections of a compound command.
	Args []string
	// Dir is where it runs. It is absolute, or starts with [Unknown].
	Dir       string
	Redirects []Redirect
	// Passive is set if it only changes the shell's own state, as cd does, or only
	// starts commands that are listed too, as env does.
	Passive bool
	// Piped is set if its input comes from a pipe.
	Piped bool
	// Sudo is set if it runs as another user.
	Sudo bool
	// Steered is set if the line set a variable that may change what programs do.
	Steered bool
	// Stdin is its input, as far as the line tells.
	Stdin string

	vars *binding
}

// Assigned returns the value that the line has given a variable for the command, or "".
func (c *Command) Assigned(name string) string {
	for b := c.vars; b != nil; b = b.older {
		if b.name == name {
			return strings.Join(b.values, " ")
		}
	}
	return ""
}

// Start returns the commands that run if c starts args. That args are a command
// at all is a guess, so what cannot be read is left out and is no error.
func (c *Command) Start(args []string, host Host) []Command {
	r := reader{host: host}
	r.run(Command{Args: args}, &state{dirs: []string{c.Dir}, stdin: c.Stdin, vars: c.vars})
	return r.commands
}

// A Redirect is a file that the shell opens for a command.
type Redirect struct {
	Path  string
	Write bool
}

// Program is the name of what runs, without its folder.
func (c *Command) Program() string {
	if len(c.Args) == 0 {
		return ""
	}
	return c.Args[0][strings.LastIndexByte(c.Args[0], '/')+1:]
}

// Genuine reports whether the program comes from PATH or a system folder, and
// so is no script that borrows a well-known name.
func (c *Command) Genuine() bool {
	if len(c.Args) == 0 {
		return true
	}
	switch strings.TrimSuffix(c.Args[0], c.Program()) {
	case "", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", "/run/current-system/sw/bin/":
		return true
	}
	return false
}

// A Host is what a line can learn from outside itself.
type Host interface {
	LookupEnv(name string) (string, bool)
	// WorkTree is the top of the git work tree that holds dir, or "".
	WorkTree(dir string) string
}

// Bounds on the work that one line can cause.
const (
	maxLength = 1 << 20
	maxDepth  = 1000
	maxFrames = 2000
	// maxWork is in nodes of syntax, of which bytesPerNode bytes of text are one.
	maxWork      = 200_000
	bytesPerNode = 64
)

// ErrTooComplex means that a line is over one of the bounds.
var ErrTooComplex = errors.New("the command is too long or too deeply nested")

// Read returns the commands that a line may run if it starts in dir, in order.
// It takes every branch, and assumes that what comes before && succeeds.
func Read(line, dir string, host Host) ([]Command, error) {
	r := reader{host: host, commands: make([]Command, 0, 4)}
	r.shell(line, state{dirs: []string{dir}, stdin: Unknown})
	return r.commands, r.err
}

// Words splits one simple command into its words, with quotes undone. A leading
// ~ or $HOME comes back as ~. It refuses what would make more words, such as {a,b}.
func Words(command string) ([]string, error) {
	r := reader{host: bareHost{}}
	stmts := r.parse(command)
	if r.err != nil {
		return nil, r.err
	}
	if len(stmts) == 1 && len(stmts[0].Redirs) == 0 && !stmts[0].Background && !stmts[0].Negated {
		if call, ok := stmts[0].Cmd.(*syntax.CallExpr); ok && len(call.Assigns) == 0 {
			words := r.fields(call.Args, &state{dirs: []string{Unknown}})
			if r.err == nil && len(r.commands) == 0 && len(words) == len(call.Args) && Known(strings.Join(words, "")) {
				return words, nil
			}
		}
	}
	return nil, errors.New("it is not one simple command of plain words")
}

type bareHost struct{}

func (bareHost) LookupEnv(name string) (string, bool) { return "~", name == "HOME" }
func (bareHost) WorkTree(string) string               { return "" }

// A reader walks a line once. After an error, its methods return at once.
type reader struct {
	host     Host
	commands []Command
	// functions are those declared so far, and traps the scripts due at exit.
	functions []*function
	traps     []string
	depth     int
	work      int
	err       error
}

// spend counts a node and the bytes that it made, and reports whether to go on.
func (r *reader) spend(bytes int) bool {
	if r.work += 1 + bytes/bytesPerNode; r.err == nil && (r.work > maxWork || r.depth > maxDepth) {
		r.err = ErrTooComplex
	}
	return r.err == nil
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func (r *reader) parse(script string) []*syntax.Stmt {
	if len(script) > maxLength {
		r.err = ErrTooComplex
	}
	if !r.spend(4 * len(script)) {
		return nil
	}
	parser := parsers.Get().(*syntax.Parser)
	source := &source{rest: strings.NewReader(script)}
	file, err := parser.Parse(source, "")
	parsers.Put(parser)
	switch {
	case source.tooDeep:
		r.err = ErrTooComplex
	case err != nil:
		r.err = fmt.Errorf("the command is not valid shell (%w)", err)
	default:
		return file.Stmts
	}
	return nil
}

// A source feeds the parser, which recurses without limit and reads a kilobyte
// at a time. Nothing recovers from a stack overflow, so it stops short of one.
type source struct {
	rest    *strings.Reader
	tooDeep bool
}

func (s *source) Read(p []byte) (int, error) {
	if left := s.rest.Len(); left > 0 && int64(left) < s.rest.Size() && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		s.tooDeep = true
		return 0, ErrTooComplex
	}
	return s.rest.Read(p)
}
