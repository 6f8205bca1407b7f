package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// TempPrefix starts the name that mktemp gives by default.
const TempPrefix = "tmp."

// someEntry is a name under the working directory.
const someEntry = "./" + Unknown + "\n"

// output is what a program prints, for those whose output commonly names a file
// or a branch, or is a script.
func (r *reader) output(c Command, s *state) string {
	args := c.Args[1:]
	switch c.Program() {
	case "echo":
		for len(args) > 0 && Among(args[0], "-n -e -E -ne -en") {
			args = args[1:]
		}
		return strings.Join(args, " ") + "\n"
	case "printf":
		return r.printf(args, s)
	case "pwd":
		return s.dir() + "\n"
	case "mktemp":
		return r.mktemp(Parse(args, "-p --suffix"), s) + "\n"
	case "dirname", "basename", "realpath", "readlink":
		return pathOutput(c.Program(), Parse(args, ""), s)
	case "cat", "sort", "uniq", "head", "tail":
		if !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !isDescriptor(arg) }) {
			return s.stdin
		}
	case "tee":
		return s.stdin
	case "grep":
		if options := Parse(args, ""); s.stdin != Unknown && len(options.Operands) == 1 && !options.Has("-o", "-r", "-c", "-n") {
			return s.stdin
		}
	case "ls":
		if options := Parse(args, ""); options.Has("-d") || slices.ContainsFunc(options.Operands, IsGlob) {
			return strings.Join(options.Operands, "\n") + "\n"
		}
		return someEntry
	case "git":
		return r.gitOutput(args, s)
	}
	if lists(c.Program(), args) {
		return listed
	}
	return vague(s.stdin)
}

// lists reports whether a program searches among all processes or containers. One
// that is asked about a certain process, or about its children, does not.
func lists(program string, args []string) bool {
	switch program {
	case "pidof", "lsof", "fuser", "ss", "netstat", "top", "jps", "nvidia-smi", "systemctl", "launchctl", "drover":
		return true
	case "pgrep":
		parent := Parse(args, "-P --parent").Value("-P", "--parent")
		return parent == "" || parent == "1" || IsListed(parent)
	case "ps":
		o := Parse(args, "-o -C -u -U")
		return !o.Has("-p", "--pid", "--ppid") || slices.Contains(args, "ppid=") || slices.ContainsFunc(args, IsListed)
	case "docker", "podman", "nerdctl":
		return slices.ContainsFunc(args, func(arg string) bool { return Among(arg, "ps ls images") }) && !slices.Contains(args, "compose")
	}
	return false
}

func (r *reader) printf(args []string, s *state) string {
	options := Leading(args, "-v")
	if variable := options.Value("-v"); variable != "" {
		r.set(s, variable, false, Unknown)
		return ""
	}
	switch args = options.Operands; {
	case len(args) == 1 && !strings.Contains(args[0], "%"):
		return unescapeC(args[0])
	case len(args) > 1 && Among(args[0], `%s\n %s\0`), len(args) == 2 && args[0] == "%s":
		return strings.Join(args[1:], "\n") + "\n"
	}
	return Unknown
}

func (r *reader) mktemp(options Options, s *state) string {
	name := TempPrefix + Unknown
	parent := options.Value("-p", "--tmpdir")
	if len(options.Operands) > 0 {
		template := options.Operands[0]
		if parent == "" && !options.Has("-t", "--tmpdir") {
			return Join(".", path.Dir(template)) + "/" + name
		}
	}
	return cmp.Or(parent, r.value("TMPDIR", s, ""), "/tmp") + "/" + name
}

func pathOutput(program string, options Options, s *state) string {
	if len(options.Operands) != 1 || options.Operands[0] == Unknown {
		return Unknown
	}
	switch name := options.Operands[0]; {
	case program == "basename":
		return path.Base(name) + "\n"
	case program == "dirname" && strings.HasSuffix(name, "/"+Unknown): // It may be any number of levels.
		return name + "\n"
	case program == "dirname":
		return path.Dir(strings.TrimRight(name, "/")) + "\n"
	case program == "realpath" && len(options.Flags) == 0, options.Has("-f", "-m", "-e"):
		return Join(s.dir(), name) + "/\n" // The slash has a last symlink followed.
	}
	return Unknown
}

func (r *reader) gitOutput(args []string, s *state) string {
	switch strings.Join(args[:min(len(args), 4)], " ") {
	case "branch --show-current", "rev-parse --abbrev-ref HEAD", "symbolic-ref --short HEAD", "rev-parse HEAD":
		return "HEAD\n" // To git, it means the same.
	case "rev-parse --show-toplevel":
		r.spend(16 * bytesPerNode * bytesPerNode)
		return cmp.Or(r.host.WorkTree(s.dir()), Unknown) + "\n"
	}
	if len(args) > 0 && args[0] == "ls-files" || slices.Contains(args, "--name-only") {
		return someEntry
	}
	return Unknown
}
