package shell

import (
	"slices"
	"strings"
)

// xargs and find run a command for each of some items.

func (r *reader) xargs(c Command, s state) (out string) {
	options := Leading(c.Args[1:], "-I -J -n -P -L -d -s -E -a --max-args --max-procs --delimiter --arg-file")
	input := s.stdin
	if file := options.Value("-a", "--arg-file"); file != "" {
		input, c.Redirects = Unknown, append(slices.Clip(c.Redirects), Redirect{Path: file})
	}
	r.launch(c, true, &s)
	s.stdin = Unknown
	inner, placeholder := options.Operands, options.Value("-I", "-J", "--replace")
	if len(inner) == 0 {
		inner = []string{"echo"}
	}
	if placeholder == "" && options.Has("-i", "--replace") {
		placeholder = "{}"
	}
	if placeholder == "" {
		return r.run(Command{Args: slices.Concat(inner, strings.Fields(input))}, &s)
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(input, "\n"), "\n") {
		out = concat(out, r.runWith(inner, placeholder, line, s))
	}
	return out
}

// runWith runs a command whose placeholder stands for item.
func (r *reader) runWith(template []string, placeholder, item string, s state) string {
	if r.err != nil {
		return ""
	}
	args := make([]string, len(template))
	for i, arg := range template {
		if r.spend(len(arg) + strings.Count(arg, placeholder)*len(item)) {
			args[i] = strings.ReplaceAll(arg, placeholder, item)
		}
	}
	return r.run(Command{Args: args}, &s)
}

// FindRoots splits the arguments of find into the folders and the expression.
func FindRoots(args []string) (roots, expression []string) {
	for len(args) > 0 && (Among(args[0], "-H -L -P -E -x -s --") || strings.HasPrefix(args[0], "-O")) {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if end < 0 {
		end = len(args)
	}
	if end == 0 {
		return []string{"."}, args
	}
	return args[:end], args[end:]
}

// find takes what is found for something unknown under each of the folders.
func (r *reader) find(c Command, s state) (out string) {
	r.emit(c, &s)
	roots, expression := FindRoots(c.Args[1:])
	for _, root := range roots {
		found := strings.TrimSuffix(root, "/") + "/" + Unknown
		out = concat(out, found+"\n")
		for rest := expression; len(rest) > 0 && r.spend(0); rest = rest[1:] {
			if !Among(rest[0], "-exec -execdir -ok -okdir") {
				continue
			}
			end := 1
			for end < len(rest) && rest[end] != ";" && (rest[end] != "+" || rest[end-1] != "{}") {
				end++
			}
			inner, item := s, found
			if strings.HasSuffix(rest[0], "dir") {
				inner.chdir(found)
				item = "./" + Unknown
			}
			r.runWith(rest[1:end], "{}", item, inner)
			rest = rest[end-1:]
		}
	}
	return out
}
