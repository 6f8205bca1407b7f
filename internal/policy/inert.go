package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// isInert reports whether a command can do nothing but print, and use files in
// the ways that [usesOf] lists.
func isInert(c *shell.Command) bool {
	if !c.Genuine() || c.Sudo || c.Steered {
		return false
	}
	program, args := c.Program(), c.Args[1:]
	switch program {
	case "cat", "head", "tail", "wc", "nl", "tac", "cut", "tr", "rev", "paste", "column", "fold", "comm", "cmp", "diff",
		"grep", "egrep", "fgrep", "jq", "strings", "od", "hexdump", "md5sum", "sha1sum", "sha256sum", "shasum", "cksum",
		"ls", "stat", "du", "df", "realpath", "readlink", "basename", "dirname", "pwd", "which", "type", "test", "[",
		"echo", "printf", "seq", "expr", "sleep", "whoami", "id", "uname", "nproc", "uptime", "ps", "pgrep", "printenv":
		return true
	}
	// For the rest, an unknown word could be the flag that makes the difference.
	if slices.ContainsFunc(args, mayBeAnyFlag) {
		return false
	}
	lacks := func(flags ...string) bool { return !shell.Parse(args, "").Has(flags...) }
	switch program {
	case "rm", "rmdir", "unlink", "mkdir", "touch", "truncate", "tee", "cp", "mv", "chmod":
		return true
	case "git":
		return isInertGit(readGit(args))
	case "sed":
		return isInertSed(shell.Parse(withoutBackupSuffix(args), sedValued))
	case "awk", "gawk", "mawk":
		o := shell.Parse(args, awkValued)
		return onlyFlags(o, "-F -v") && len(o.Operands) > 0 && !patterns().activeAwk.MatchString(o.Operands[0])
	case "find":
		return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-fprint") || arg == "-fls" })
	case "rg":
		return lacks("--pre", "--hostname-bin")
	case "fd":
		return lacks("-x", "-X", "--exec-batch")
	case "sort":
		return lacks("--compress-program")
	case "tree":
		return lacks("-o", "-R")
	case "file":
		return lacks("-C", "--compile")
	case "uniq": // A second operand is written to.
		return len(shell.Parse(args, "-f -s -w").Operands) < 2
	case "date":
		o := shell.Parse(args, "-d --date -r")
		return lacks("--set") && !o.Has("-s") && !slices.ContainsFunc(o.Operands, func(arg string) bool { return !strings.HasPrefix(arg, "+") })
	case "env", "hostname":
		return len(args) == 0
	case "go":
		unusual := func(arg string) bool { return shell.IsFlag(arg) && !shell.Among(arg, "-json -all -src -short") }
		return len(args) > 0 && shell.Among(args[0], "version env doc") && !slices.ContainsFunc(args, unusual)
	case "node", "python", "python3", "ruby", "rustc", "cargo", "npm", "java", "gcc", "clang", "make", "bash":
		return slices.Equal(args, []string{"--version"})
	}
	return false
}

func mayBeAnyFlag(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return strings.HasPrefix(arg, shell.Unknown) || shell.IsFlag(arg) && !shell.Known(name)
}

func onlyFlags(o shell.Options, allowed string) bool {
	return !slices.ContainsFunc(o.Flags, func(f shell.Flag) bool { return !shell.Among(f.Name, allowed) })
}

var patterns = sync.OnceValue(func() (p struct{ plainSed, activeAwk *regexp.Regexp }) {
	const (
		text    = `(?:[^/\\\n\[]|\\.|\[[^/\]\n]*\])*`
		address = `(?:\d+|\$|/` + text + `/)`
		action  = `(?:[pdq=]|s/` + text + `/` + text + `/[gipI\d]*|s\|[^|\\\n\[]*\|[^|\\\n]*\|[gipI\d]*)`
	)
	p.plainSed = regexp.MustCompile(`^(?:\s*(?:` + address + `(?:,\+?` + address + `)?)?!?\s*` + action + `\s*(?:;|$))+$`)
	p.activeAwk = regexp.MustCompile(`(?s)system|getline|@|` + shell.Unknown + `|(?:^|[^|])\|(?:[^|]|$)|print.*>`)
	return p
})

// isInertSed takes only scripts that print, delete and substitute.
func isInertSed(o shell.Options) bool {
	var scripts []string
	for _, flag := range o.Flags {
		if flag.Is("-e", "--expression") {
			scripts = append(scripts, flag.Value)
		}
	}
	if len(scripts) == 0 {
		scripts = o.Operands[:min(1, len(o.Operands))]
	}
	return onlyFlags(o, "-n -E -r -e -i -z -s -u --quiet --expression --in-place") &&
		!slices.ContainsFunc(scripts, func(s string) bool { return !shell.Known(s) || !patterns().plainSed.MatchString(s) })
}

func isInertGit(g gitCall) bool {
	if !onlyFlags(g.global, "-C -P --no-pager --no-optional-locks --version") {
		return false
	}
	o := shell.Parse(g.args, "--contains --merged --no-merged --points-at --sort --format")
	first := ""
	if len(o.Operands) > 0 {
		first = o.Operands[0]
	}
	switch g.verb {
	case "", "status", "log", "show", "diff", "blame", "shortlog", "describe", "grep", "ls-files", "ls-tree", "cat-file",
		"rev-parse", "rev-list", "merge-base", "name-rev", "show-ref", "for-each-ref", "diff-tree", "range-diff", "cherry",
		"check-ignore", "count-objects", "version":
		return !o.Has("--output", "--ext-diff", "--open-files-in-pager") && (g.verb != "grep" || !o.Has("-O"))
	case "branch", "tag":
		const listing = "-l --list -v -r --all --remotes --verbose --show-current --contains --merged --no-merged --points-at --sort --format --no-color"
		return (onlyFlags(o, listing) || g.verb == "branch" && onlyFlags(o, listing+" -a")) && (first == "" || o.Has("-l", "--list"))
	case "remote":
		return first == "" || first == "get-url"
	case "stash", "worktree":
		return len(g.args) > 0 && (g.args[0] == "list" || g.args[0] == "show") && !o.Has("--output", "--ext-diff")
	case "reflog":
		return (first == "" || first == "show") && !o.Has("--output")
	case "symbolic-ref":
		return len(o.Operands) == 1 && onlyFlags(o, "--short -q")
	case "config":
		return onlyFlags(o, "-l --list --get --get-all --get-regexp --global --local --show-origin") &&
			(o.Has("-l", "--list", "--get-all", "--get-regexp") || first == "get" || first == "list" || len(o.Operands) == 1 && first != "edit")
	}
	return false
}
