package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fields expands words into arguments.
func (r *reader) fields(words []*syntax.Word, s *state) []string {
	f := fielder{done: make([]string, 0, len(words))}
	for _, word := range words {
		if lit, ok := word.Parts[0].(*syntax.Lit); ok && len(word.Parts) == 1 && !strings.ContainsAny(lit.Value, `\{~`) {
			f.done = append(f.done, lit.Value)
			continue
		}
		for _, parts := range r.braces(word) {
			r.expand(parts, &f, s)
			f.end()
		}
	}
	r.spend(len(f.done) * bytesPerNode)
	return f.done
}

// text expands a word that is not split, such as an assignment's value.
func (r *reader) text(word *syntax.Word, s *state) string {
	if word == nil {
		return ""
	}
	f := fielder{whole: true}
	r.expand(word.Parts, &f, s)
	return strings.Join(f.pieces, "")
}

// A fielder gathers the pieces of words into arguments.
type fielder struct {
	done   []string
	pieces []string
	whole  bool
}

func (f *fielder) add(piece string) { f.pieces = append(f.pieces, piece) }

func (f *fielder) end() {
	if f.whole {
		f.add(" ")
	} else if len(f.pieces) > 0 {
		f.done, f.pieces = append(f.done, strings.Join(f.pieces, "")), f.pieces[:0]
	}
}

// split adds the result of an expansion outside quotes.
func (r *reader) split(value string, f *fielder) {
	for value != "" && r.spend(0) {
		i := strings.IndexAny(value, " \t\n")
		if i < 0 || f.whole {
			f.add(value)
			return
		}
		if i > 0 {
			f.add(value[:i])
		}
		f.end()
		value = value[i+1:]
	}
}

func (r *reader) expand(parts []syntax.WordPart, f *fielder, s *state) {
	for i, part := range parts {
		if !r.spend(0) {
			return
		}
		switch p := part.(type) {
		case *syntax.Lit:
			value := p.Value
			if i == 0 && strings.HasPrefix(value, "~") {
				end := strings.IndexByte(value+"/", '/')
				f.add(r.tilde(value[1:end], s))
				value = value[end:]
			}
			if r.spend(len(value)) && value != "" {
				f.add(unescape(value, ""))
			}
		case *syntax.SglQuoted:
			if r.spend(len(p.Value)); p.Dollar {
				f.add(unescapeC(p.Value))
			} else {
				f.add(p.Value)
			}
		case *syntax.DblQuoted:
			r.doubleQuoted(p, f, s)
		default:
			r.split(r.expansion(part, s), f)
		}
	}
}

// tilde guesses another user's home, which is enough to tell what is in it.
func (r *reader) tilde(user string, s *state) string {
	switch user {
	case "", r.value("USER", s, ""):
		return r.value("HOME", s, Unknown)
	case "+":
		return s.dir()
	case "-":
		return Unknown
	case "root":
		return "/root"
	}
	return "/home/" + user
}

func (r *reader) doubleQuoted(q *syntax.DblQuoted, f *fielder, s *state) {
	if len(q.Parts) == 1 {
		if p, ok := q.Parts[0].(*syntax.ParamExp); ok && isList(p) {
			b, _ := r.lookup(p.Param.Value, s)
			for i, value := range b.values {
				if i > 0 {
					f.end()
				}
				if r.spend(len(value)) {
					f.add(value)
				}
			}
			return
		}
	}
	f.add(r.quoted(q.Parts, "$`\\\"", s))
}

// quoted expands text in which a backslash escapes only the special characters.
func (r *reader) quoted(parts []syntax.WordPart, special string, s *state) string {
	var text strings.Builder
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); !ok {
			text.WriteString(r.expansion(part, s))
		} else if r.spend(len(lit.Value)) {
			text.WriteString(unescape(lit.Value, special))
		}
	}
	return text.String()
}

func (r *reader) expansion(part syntax.WordPart, s *state) string {
	r.depth++
	defer func() { r.depth-- }()
	if !r.spend(0) {
		return ""
	}
	value := Unknown
	switch p := part.(type) {
	case *syntax.ParamExp:
		value = r.parameter(p, s)
	case *syntax.CmdSubst:
		value = strings.TrimRight(r.subshell(p.Stmts, *s), "\n")
		if len(p.Stmts) == 1 && p.Stmts[0].Cmd == nil { // $(<file)
			value = Unknown
		}
	case *syntax.ProcSubst:
		r.subshell(p.Stmts, *s)
		value = "/dev/fd/63"
	case *syntax.ExtGlob:
		value = "*"
	default:
		r.substitutions(part, s)
	}
	if !r.spend(len(value)) {
		return ""
	}
	return value
}

// substitutions reads the commands inside syntax whose own value does not matter.
func (r *reader) substitutions(root syntax.Node, s *state) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.CmdSubst:
			r.subshell(n.Stmts, *s)
		case *syntax.ProcSubst:
			r.subshell(n.Stmts, *s)
		default:
			return r.spend(0)
		}
		return false
	})
}
