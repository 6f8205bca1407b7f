package shell

import (
	"errors"
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// The methods that walk statements return what those would print, as far as
// that is known, since it may become the words or the script of another command.

// shell reads a script that runs in a shell of its own.
func (r *reader) shell(script string, s state) string { return r.subshell(r.parse(script), s) }

func (r *reader) subshell(stmts []*syntax.Stmt, s state) string {
	outerTraps, outerFunctions := r.traps, len(r.functions)
	r.traps = nil
	out := r.list(stmts, &s)
	for i := 0; i < len(r.traps) && r.err == nil; i++ {
		r.list(r.parse(r.traps[i]), &s)
	}
	// Something that cannot be seen from here may call what is left.
	for _, f := range slices.Clone(r.functions[outerFunctions:]) {
		if alone := s; !f.called {
			r.callFunction(f, []string{Unknown}, &alone)
		}
	}
	r.traps, r.functions = outerTraps, r.functions[:outerFunctions]
	return out
}

func (r *reader) list(stmts []*syntax.Stmt, s *state) (out string) {
	for _, stmt := range stmts {
		out = concat(out, r.stmt(stmt, s))
	}
	return out
}

func concat(a, b string) string {
	switch {
	case a == "" || a == Unknown && b == Unknown:
		return b
	case b == "":
		return a
	case len(a)+len(b) > maxPath:
		return Unknown
	}
	return a + b
}

func (r *reader) stmt(stmt *syntax.Stmt, s *state) string {
	r.depth++
	defer func() { r.depth-- }()
	if stmt == nil || !r.spend(0) {
		return ""
	}
	if stmt.Background {
		background := *s
		s = &background
	}
	stdin := s.stdin
	files, input, silenced := r.redirects(stmt.Redirs, s)
	s.stdin = input
	var out string
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		out = r.call(call, files, s)
	} else {
		r.emit(Command{Redirects: files, Passive: true}, s)
		out = r.compound(stmt.Cmd, s)
	}
	if s.stdin = stdin; silenced {
		return ""
	}
	return out
}

func (r *reader) compound(command syntax.Command, s *state) string {
	switch c := command.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return r.binary(c, s)
	case *syntax.Block:
		return r.list(c.Stmts, s)
	case *syntax.Subshell:
		return r.subshell(c.Stmts, *s)
	case *syntax.TimeClause:
		return r.stmt(c.Stmt, s)
	case *syntax.CoprocClause:
		r.subshell([]*syntax.Stmt{c.Stmt}, *s)
	case *syntax.IfClause:
		r.branch(c, s)
		return Unknown
	case *syntax.CaseClause:
		r.cases(c, s)
		return Unknown
	case *syntax.ForClause:
		return r.forLoop(c, s)
	case *syntax.WhileClause:
		r.whileLoop(c, s)
		return Unknown
	case *syntax.FuncDecl:
		if c.Name == nil { // The parser refuses most of these, but not all.
			r.err = errors.New("the command is not valid shell (a function has no name)")
			break
		}
		r.functions = append(r.functions, &function{name: c.Name.Value, body: c.Body})
	case *syntax.DeclClause:
		r.declare(c, s)
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		r.substitutions(c, s)
	default:
		r.err = fmt.Errorf("the command has syntax that drover does not know (%T)", c)
	}
	return ""
}

func (r *reader) binary(c *syntax.BinaryCmd, s *state) string {
	switch c.Op {
	case syntax.AndStmt:
		left := s.left
		out := concat(r.stmt(c.X, s), r.stmt(c.Y, s))
		s.left = left // An exit after && may not happen.
		return out
	case syntax.OrStmt:
		out := r.stmt(c.X, s)
		fallback := *s
		r.stmt(c.Y, &fallback)
		r.merge(s, *s, fallback)
		return out
	default:
		writer, reader := *s, *s
		reader.stdin, reader.piped = r.stmt(c.X, &writer), true
		return r.stmt(c.Y, &reader)
	}
}

func (r *reader) branch(c *syntax.IfClause, s *state) {
	r.list(c.Cond, s)
	if len(c.Cond) == 0 { // This is the else.
		r.list(c.Then, s)
		return
	}
	then, otherwise := *s, *s
	r.list(c.Then, &then)
	if r.depth++; c.Else != nil && r.spend(0) {
		r.branch(c.Else, &otherwise)
	}
	r.depth--
	r.merge(s, then, otherwise)
}

func (r *reader) cases(c *syntax.CaseClause, s *state) {
	r.text(c.Word, s)
	start := *s
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			r.text(pattern, s)
		}
		taken, either := start, start
		r.list(item.Stmts, &taken)
		r.merge(&either, *s, taken)
		*s = either
	}
}
