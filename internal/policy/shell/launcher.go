package shell

import (
	"cmp"
	"slices"
	"strings"
)

// launcher reads a program that starts another, and reports false for others.
func (r *reader) launcher(c Command, s state) (out string, ok bool) {
	args := c.Args[1:]
	switch program := c.Program(); program {
	case "bash", "sh", "zsh", "dash", "ksh", "ash":
		return r.childShell(c, s), true
	case "env":
		return r.env(c, s), true
	case "sudo", "doas":
		options := Leading(args, "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir")
		r.launch(c, len(options.Operands) > 0, &s)
		s.sudo = true
		return r.start(options, "-D", &s), true
	case "su":
		options := Parse(args, "-c --command -s --shell -g")
		script := cmp.Or(options.Value("-c", "--command"), s.stdin)
		r.emit(c, &s)
		s.sudo = true
		return r.shell(script, s), true
	case "watch":
		r.emit(c, &s)
		return r.shell(strings.Join(Leading(args, "-n --interval").Operands, " "), s), true
	case "xargs":
		return r.xargs(c, s), true
	case "find":
		return r.find(c, s), true
	case "nohup", "setsid", "nice", "ionice", "stdbuf", "caffeinate", "unbuffer", "busybox", "noglob":
		valued := "-n --adjustment -c -i -o -e -t -w"
		if program != "nice" && program != "ionice" && program != "stdbuf" {
			valued = ""
		}
		return r.wrap(c, Leading(args, valued).Operands, s), true
	case "time":
		options := Leading(args, "-f --format -o --output")
		if file := options.Value("-o", "--output"); file != "" {
			c.Redirects = append(slices.Clip(c.Redirects), Redirect{Path: file, Write: true})
		}
		return r.wrap(c, options.Operands, s), true
	case "timeout", "gtimeout":
		operands := Leading(args, "-s --signal -k --kill-after").Operands
		return r.wrap(c, operands[min(1, len(operands)):], s), true
	case "flock":
		operands := Leading(args, "-w --timeout -E").Operands
		if r.emit(c, &s); len(operands) == 3 && operands[1] == "-c" {
			return r.shell(operands[2], s), true
		}
		return r.run(Command{Args: operands[min(1, len(operands)):]}, &s), true
	}
	return "", false
}

// launch lists a launcher, which is passive if what it starts is in sight.
func (r *reader) launch(c Command, seenThrough bool, s *state) {
	c.Passive = seenThrough
	r.emit(c, s)
}

func (r *reader) wrap(c Command, inner []string, s state) string {
	r.launch(c, len(inner) > 0, &s)
	return r.run(Command{Args: inner}, &s)
}

func (r *reader) env(c Command, s state) string {
	args := c.Args[1:]
	if i := slices.Index(args, "-S"); i >= 0 && i+1 < len(args) && len(Leading(args[:i], "-u -C").Operands) == 0 {
		args = slices.Insert(slices.Clone(args), i+2, "--") // What follows is the command's.
	}
	options := Leading(args, "-u --unset -C --chdir -S --split-string -a --argv0 -P")
	r.launch(c, len(options.Operands) > 0, &s)
	if len(options.Operands) > 0 && options.Operands[0] == "-" {
		options.Operands = options.Operands[1:]
	}
	if line := options.Value("-S", "--split-string"); line != "" {
		r.set(&s, positional, false, options.Operands...)
		return r.shell("env "+line+` "$@"`, s)
	}
	return r.start(options, "-C", &s)
}

// start runs the operands of env or sudo, which may begin with NAME=value.
func (r *reader) start(options Options, chdirFlag string, s *state) string {
	if to := options.Value(chdirFlag, "--chdir"); to != "" {
		s.move(func(dir string) string { return Join(dir, to) })
	}
	args := options.Operands
	for ; len(args) > 0 && strings.Index(args[0], "=") > 0; args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		r.set(s, name, true, value)
	}
	return r.run(Command{Args: args}, s)
}

func (r *reader) childShell(c Command, s state) string {
	args := slices.Clone(c.Args[1:])
	for i, arg := range args {
		if len(arg) == 2 && arg[0] == '+' { // +o and the like turn an option off.
			args[i] = "-" + arg[1:]
		}
	}
	options := Leading(args, "-o -O --rcfile --init-file")
	script, params := s.stdin, options.Operands
	switch {
	case options.Has("-c") && len(params) > 0:
		script, params, s.stdin = params[0], params[min(2, len(params)):], Unknown
	case options.Has("-n", "--version"), len(params) > 0 && !options.Has("-s") && params[0] != "-" && params[0] != "/dev/stdin":
		r.emit(c, &s)
		return Unknown
	default:
		s.stdin = Unknown
	}
	r.launch(c, !options.Has("--rcfile", "--init-file"), &s)
	s.vars = &binding{name: positional, values: params, older: &binding{older: s.vars}}
	functions := r.functions
	r.functions = nil
	out := r.shell(script, s)
	r.functions = functions
	return out
}
