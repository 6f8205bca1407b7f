package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (r *reader) forLoop(c *syntax.ForClause, s *state) (out string) {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		r.substitutions(c.Loop, s)
		r.repeat(nil, c.Do, s)
		return Unknown
	}
	items := r.fields(iter.Items, s)
	if !iter.InPos.IsValid() {
		args, _ := r.lookup(positional, s)
		items = args.values
	}
	if len(items) == 0 {
		items = []string{Unknown}
	}
	left, vars := s.left, s.vars
	for i, item := range items {
		if i > maxRounds { // Or each round would look through the bindings of all before it.
			s.vars = vars
		}
		r.set(s, iter.Name.Value, false, item)
		out = concat(out, r.list(c.Do, s))
		s.left = left
	}
	return out
}

// maxRounds is how many rounds of a loop are told apart in every detail.
const maxRounds = 16

// whileLoop takes a round for each line of a short input, for the sake of read.
func (r *reader) whileLoop(c *syntax.WhileClause, s *state) {
	lines := strings.SplitN(strings.TrimSuffix(s.stdin, "\n"), "\n", maxRounds+1)
	if len(lines) > maxRounds {
		lines = []string{Unknown}
	}
	for _, s.stdin = range lines {
		r.repeat(c.Cond, c.Do, s)
	}
}

// repeat reads a loop of any number of rounds. One that moves may end anywhere.
func (r *reader) repeat(condition, body []*syntax.Stmt, s *state) {
	dirs, left := s.dirs, s.left
	r.list(condition, s)
	r.list(body, s)
	if s.left = left; !slices.Equal(dirs, s.dirs) {
		s.dirs = []string{Unknown}
	}
}
