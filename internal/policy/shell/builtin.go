package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// builtin reads a command that acts on the shell itself, and reports false for others.
func (r *reader) builtin(c Command, s *state) (out string, ok bool) {
	name, args := c.Args[0], c.Args[1:]
	switch name {
	case "cd", "pushd", "popd", "eval", "trap", "read", "mapfile", "readarray", "unset", "set", "shift",
		"exit", "return", "break", "continue", "true", "false", ":", "wait", "shopt", "umask", "command", "builtin", "exec":
		c.Passive = true
		r.emit(c, s)
	default:
		return "", false
	}
	switch name {
	case "cd", "pushd":
		r.cd(Leading(args, "").Operands, s)
	case "popd":
		s.back()
	case "eval":
		return r.list(r.parse(strings.Join(Leading(args, "").Operands, " ")), s), true
	case "trap":
		if operands := Leading(args, "").Operands; len(operands) > 1 && operands[0] != "-" {
			r.traps = append(r.traps, operands[0])
		}
	case "command", "builtin", "exec":
		if options := Leading(args, "-a"); !options.Has("-v", "-V") {
			return r.run(Command{Args: options.Operands}, s), true
		}
		return Unknown, true
	case "read":
		r.read(Leading(args, "-d -n -N -p -t -u -i").Operands, s)
	case "mapfile", "readarray", "unset":
		for _, variable := range args {
			if syntax.ValidName(variable) {
				r.set(s, variable, false, Unknown)
			}
		}
	case "set":
		if i := slices.Index(args, "--"); i >= 0 {
			r.set(s, positional, false, args[i+1:]...)
		}
	case "shift":
		rest := []string{Unknown}
		if old, set := r.lookup(positional, s); set && len(args) == 0 && len(old.values) > 1 {
			rest = old.values[1:]
		}
		r.set(s, positional, false, rest...)
	case "exit", "return":
		s.left = true
	}
	return "", true
}

func (r *reader) cd(operands []string, s *state) {
	if len(operands) > 0 && operands[0] == "-" {
		s.back()
		return
	}
	s.earlier = append(slices.Clip(s.earlier[max(0, len(s.earlier)-maxDirs):]), s.dirs)
	if len(operands) == 0 {
		s.chdir(r.value("HOME", s, Unknown))
	} else {
		s.chdir(operands[0])
	}
}

func (s *state) back() {
	if last := len(s.earlier) - 1; last >= 0 {
		s.dirs, s.earlier = s.earlier[last], s.earlier[:last]
	} else {
		s.dirs = []string{Unknown}
	}
}

func (r *reader) read(variables []string, s *state) {
	line := strings.TrimSuffix(s.stdin, "\n")
	if len(variables) > 1 || strings.Contains(line, "\n") {
		line = vague(line)
	}
	for _, variable := range variables {
		r.set(s, variable, false, line)
	}
}
