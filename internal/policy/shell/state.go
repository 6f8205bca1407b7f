package shell

import (
	"path"
	"slices"
	"strings"
)

// maxDirs is how many working directories are told apart.
const maxDirs = 8

// A state is what is known of a shell at one point. A copy is a subshell.
type state struct {
	// dirs are the directories that it may be in.
	dirs []string
	// earlier is for cd - and popd, the latest last.
	earlier [][]string
	vars    *binding
	stdin   string
	piped   bool
	// left is set once this way through the line has ended, as by exit.
	left    bool
	sudo    bool
	steered bool
}

// A binding gives a variable its value, and hides the older ones. One without a
// name marks the start of a new shell, which sees only what was exported.
type binding struct {
	name string
	// values has one item, except for an array.
	values   []string
	exported bool
	older    *binding
}

// positional is the name of the array that holds $1 and the rest.
const positional = "@"

// lookup reports false for a variable that neither the line nor the environment sets.
func (r *reader) lookup(name string, s *state) (binding, bool) {
	inherited := false
	for b := s.vars; b != nil && r.spend(0); b = b.older {
		if b.name == name && inherited && !b.exported {
			return binding{values: []string{Unknown}}, true
		} else if b.name == name {
			return *b, true
		}
		inherited = inherited || b.name == ""
	}
	if name == "PWD" {
		return binding{values: []string{s.dir()}}, true
	}
	if name == "PPID" { // That is the agent, which the line did not start.
		return binding{values: []string{listed}}, true
	}
	if value, ok := r.host.LookupEnv(name); ok {
		return binding{values: []string{value}, exported: true}, true
	}
	return binding{values: []string{Unknown}}, false
}

// value returns a variable's text, or otherwise if it is not set.
func (r *reader) value(name string, s *state, otherwise string) string {
	if b, ok := r.lookup(name, s); ok && len(b.values) > 0 {
		return b.values[0]
	}
	return otherwise
}

func (r *reader) set(s *state, name string, export bool, values ...string) {
	old, _ := r.lookup(name, s)
	export = export || old.exported
	s.vars = &binding{name, values, export, s.vars}
	s.steered = s.steered || (export || name == "PATH") && steers(name, values)
}

// steers reports whether a variable might make a program load or run something else.
func steers(name string, values []string) bool {
	switch name {
	case "LANG", "TZ", "TERM", "COLUMNS", "NO_COLOR", "FORCE_COLOR", "CI", "GIT_OPTIONAL_LOCKS":
		return false
	case "PAGER", "GIT_PAGER":
		return !slices.Equal(values, []string{"cat"})
	}
	return !strings.HasPrefix(name, "LC_")
}

func (s *state) dir() string {
	if len(s.dirs) == 1 {
		return s.dirs[0]
	}
	return Unknown
}

// chdir drops .. before it looks at symlinks, as the shell's cd does.
func (s *state) chdir(to string) {
	s.move(func(dir string) string {
		if joined := Join(dir, to); !Known(joined) {
			return joined
		}
		return path.Clean(Join(dir, to))
	})
}

func (s *state) move(step func(dir string) string) {
	dirs := make([]string, len(s.dirs))
	for i, dir := range s.dirs {
		if dirs[i] = step(dir); len(dirs[i]) > maxPath {
			dirs[i] = Unknown
		}
	}
	s.dirs = slices.Compact(dirs)
}

const maxPath = 4096

// Join places name in dir, unless it starts at the root or nobody knows where.
func Join(dir, name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, Unknown) {
		return name
	}
	return dir + "/" + name
}

// merge makes s the state after either of two branches that both began at s.
func (r *reader) merge(s *state, a, b state) {
	if a.left {
		a, b = b, a
	}
	start := s.vars
	if *s = a; b.left {
		return
	}
	s.steered = a.steered || b.steered
	for _, dir := range b.dirs {
		if !slices.Contains(s.dirs, dir) {
			s.dirs = append(slices.Clip(s.dirs), dir)
		}
	}
	if len(s.dirs) > maxDirs {
		s.dirs = []string{Unknown}
	}
	for _, changed := range []*binding{a.vars, b.vars} {
		for ; changed != start && changed != nil && r.spend(0); changed = changed.older {
			inA, setInA := r.lookup(changed.name, &a)
			inB, setInB := r.lookup(changed.name, &b)
			switch {
			case !setInA:
				r.set(s, changed.name, inB.exported, inB.values...)
			case setInB && !slices.Equal(inA.values, inB.values):
				r.set(s, changed.name, false, vague(slices.Concat(inA.values, inB.values)...))
			}
		}
	}
}
