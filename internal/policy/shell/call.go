package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// emit lists a command once for each directory that it may run in.
func (r *reader) emit(c Command, s *state) {
	if len(c.Args) == 0 && len(c.Redirects) == 0 {
		return
	}
	c.Passive, c.Piped, c.Sudo, c.Steered = c.Passive && c.Genuine(), s.piped, s.sudo, s.steered
	c.Stdin, c.vars = s.stdin, s.vars
	size := 0
	for _, arg := range c.Args {
		size += bytesPerNode + len(arg)
	}
	for _, c.Dir = range s.dirs {
		if r.spend(size) {
			r.commands = append(r.commands, c)
		}
	}
}

func (r *reader) call(call *syntax.CallExpr, files []Redirect, s *state) string {
	args := r.fields(call.Args, s)
	if len(args) > 0 && len(call.Assigns) > 0 && args[0] != "read" {
		vars, steered := s.vars, s.steered
		defer func() { s.vars, s.steered = vars, steered }()
	}
	for _, assign := range call.Assigns {
		r.assign(assign, len(args) > 0 && assign.Name.Value != "IFS", s)
	}
	c := Command{Args: args, Redirects: files}
	if len(args) == 0 {
		c.Passive = true
		r.emit(c, s)
		return ""
	}
	for _, f := range slices.Backward(r.functions) {
		if r.spend(0) && f.name == args[0] && !f.running {
			r.emit(Command{Redirects: files, Passive: true}, s)
			return r.callFunction(f, args[1:], s)
		}
	}
	return r.run(c, s)
}

// run lists a command, and what it starts in turn.
func (r *reader) run(c Command, s *state) string {
	r.depth++
	defer func() { r.depth-- }()
	if len(c.Args) == 0 || !r.spend(0) {
		return ""
	}
	if out, ok := r.builtin(c, s); ok {
		return out
	}
	if out, ok := r.launcher(c, *s); ok {
		return out
	}
	r.emit(c, s)
	return r.output(c, s)
}

type function struct {
	name            string
	body            *syntax.Stmt
	called, running bool
}

func (r *reader) callFunction(f *function, args []string, s *state) string {
	outer, _ := r.lookup(positional, s)
	left := s.left
	r.set(s, positional, false, args...)
	f.called, f.running = true, true
	out := r.stmt(f.body, s)
	f.running, s.left = false, left
	r.set(s, positional, false, outer.values...)
	return out
}

func (r *reader) assign(a *syntax.Assign, export bool, s *state) {
	if a.Name == nil { // An option of declare, or a quoted NAME=value.
		if name, value, ok := strings.Cut(r.text(a.Value, s), "="); ok {
			r.set(s, name, export, value)
		}
		return
	}
	old, _ := r.lookup(a.Name.Value, s)
	var values []string
	switch {
	case a.Index != nil:
		r.substitutions(a, s)
		values = []string{Unknown}
	case a.Array != nil:
		if a.Append {
			values = slices.Clone(old.values)
		}
		for _, element := range a.Array.Elems {
			if element.Index != nil {
				r.substitutions(element.Index, s)
			}
			if element.Value != nil {
				values = append(values, r.fields([]*syntax.Word{element.Value}, s)...)
			}
		}
	case a.Naked && !export:
		return
	case a.Naked:
		values = old.values
	case a.Append:
		values = []string{strings.Join(old.values, "") + r.text(a.Value, s)}
		r.spend(len(values[0]))
	default:
		values = []string{r.text(a.Value, s)}
	}
	r.spend(len(values) * bytesPerNode)
	r.set(s, a.Name.Value, export, values...)
}

func (r *reader) declare(c *syntax.DeclClause, s *state) {
	export := c.Variant.Value == "export"
	for _, a := range c.Args {
		export = export || a.Name == nil && a.Value != nil && strings.Contains(a.Value.Lit(), "x")
		r.assign(a, export, s)
	}
}

// redirects returns the files that a statement opens, its input, and whether
// its output goes elsewhere.
func (r *reader) redirects(redirects []*syntax.Redirect, s *state) (files []Redirect, stdin string, silenced bool) {
	stdin = s.stdin
	for _, redirect := range redirects {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = r.hereDocument(redirect, s)
		case syntax.WordHdoc:
			stdin = r.text(redirect.Word, s)
		case syntax.DplIn:
			r.text(redirect.Word, s)
		case syntax.RdrIn:
			if process, ok := redirect.Word.Parts[0].(*syntax.ProcSubst); ok && len(redirect.Word.Parts) == 1 {
				stdin = r.subshell(process.Stmts, *s)
			} else {
				files, stdin = append(files, Redirect{Path: r.text(redirect.Word, s)}), Unknown
			}
		default:
			target := r.text(redirect.Word, s)
			silenced = silenced || redirect.N == nil || redirect.N.Value == "1"
			if redirect.Op != syntax.DplOut || !isDescriptor(target) {
				files = append(files, Redirect{Path: target, Write: true})
			}
		}
	}
	return files, stdin, silenced
}

func isDescriptor(word string) bool {
	_, err := strconv.Atoi(strings.TrimSuffix(word, "-"))
	return err == nil || word == "-"
}

func (r *reader) hereDocument(redirect *syntax.Redirect, s *state) string {
	if redirect.Hdoc == nil {
		return ""
	}
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return redirect.Hdoc.Lit()
	}
	return r.quoted(redirect.Hdoc.Parts, "$`\\", s)
}
