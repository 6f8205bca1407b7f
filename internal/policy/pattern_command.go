package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// A CommandPattern matches simple commands.
type CommandPattern struct {
	sudo    bool
	program string
	phrase
}

// A phrase is arguments in a form that does not depend on how flags are written.
type phrase struct {
	flags []string
	words []word
}

// A word is an argument that is no flag.
type word struct {
	text string
	// afterFlag is set if it may be the value of a flag.
	afterFlag bool
}

// ParseCommand reads a pattern such as "git push --force*".
func ParseCommand(pattern string) (CommandPattern, error) {
	args, err := shell.Words(pattern)
	if err != nil {
		return CommandPattern{}, fmt.Errorf(`%w; write one command for each pattern, such as "git push --force*"`, err)
	}
	var p CommandPattern
	if args[0] == "sudo" && len(args) > 1 && !shell.IsFlag(args[1]) {
		p.sudo, args = true, args[1:]
	}
	p.program, p.phrase = args[0], readPhrase(path.Base(args[0]), args[1:])
	return p, nil
}

func readPhrase(program string, args []string) (p phrase) {
	if program == "git" {
		if g := readGit(args); g.verb != "" {
			args, program = g.global.Operands, "git "+g.verb
		}
	}
	afterFlag, ended := false, false
	for _, arg := range args {
		switch {
		case arg == "--" && !ended:
			afterFlag, ended = false, true
		case ended || !shell.IsFlag(arg):
			if program == "git push" && strings.HasPrefix(arg, "+") {
				p.flags, arg = append(p.flags, "--force"), arg[1:]
			}
			p.words, afterFlag = append(p.words, word{arg, afterFlag}), false
		case arg[1] == '-' || !isCluster(program, arg):
			flag, value, attached := strings.Cut(arg, "=")
			if p.flags, afterFlag = append(p.flags, flag), !attached; attached {
				p.words = append(p.words, word{value, true})
			}
		default:
			for _, letter := range strings.TrimSuffix(arg[1:], "*") {
				p.flags = append(p.flags, longFlag(program, letter))
			}
			afterFlag = true
		}
	}
	return p
}

// isCluster tells -rf from a long flag with one dash, such as -delete.
func isCluster(program, arg string) bool {
	const oneDash = "find go terraform tofu java gcc clang openssl ffmpeg xcodebuild"
	letters := strings.TrimSuffix(arg[1:], "*")
	return letters != "" && len(letters) <= 8 && !strings.ContainsAny(letters, "-=*?/.") && !shell.Among(program, oneDash)
}

// longFlag gives the flags that matter most one name.
func longFlag(program string, letter rune) string {
	switch {
	case letter == 'f' && (shell.Among(program, "rm cp mv ln npm") || strings.HasPrefix(program, "git ")):
		return "--force"
	case (letter == 'r' || letter == 'R') && shell.Among(program, "rm cp grep"), letter == 'R' && shell.Among(program, "chmod chown"):
		return "--recursive"
	case letter == 'd' && (program == "git push" || program == "git branch" || program == "git tag"):
		return "--delete"
	case letter == 'n' && program == "git commit":
		return "--no-verify"
	case letter == 'g' && shell.Among(program, "npm pnpm"):
		return "--global"
	}
	return "-" + string(letter)
}

func (p CommandPattern) matches(j *judge, c *command, allows bool) bool {
	if p.sudo && !c.Sudo || allows && c.Sudo && !p.sudo || !p.matchesProgram(j, c, allows) || !j.spend(len(c.Args)) {
		return false
	}
	got := readPhrase(c.Program(), c.Args[1:])
	for _, flag := range p.flags {
		if !slices.ContainsFunc(got.flags, func(given string) bool { return shell.Match(flag, given) }) {
			return false
		}
	}
	fits := func(want, got word) bool {
		return j.spend(1+len(got.text)/64) && shell.Match(tidy(j.site.expandHome(want.text)), tidy(got.text))
	}
	// What a file utility is given are all files alike, and none is a subcommand.
	onFiles := shell.Among(c.Program(), "rm rmdir unlink shred cp mv ln mkdir touch tee cat chmod chown")
	if allows {
		return startsWith(got.words, p.words, onFiles, fits)
	}
	return contains(got.words, p.words, !onFiles, fits)
}

func (p CommandPattern) matchesProgram(j *judge, c *command, allows bool) bool {
	switch {
	case !allows:
		return shell.Match(path.Base(p.program), c.Program()) || p.program == "*"
	case strings.Contains(p.program, "/"):
		want := shell.Join(j.site.dir, j.site.expandHome(p.program))
		return strings.Contains(c.Args[0], "/") && shell.Match(path.Clean(want), path.Clean(shell.Join(c.Dir, c.Args[0]))) ||
			shell.Match(p.program, c.Args[0]) && !strings.Contains(c.Args[0], "..")
	}
	return p.program == "*" || c.Genuine() && shell.Match(p.program, c.Program())
}

// tidy makes ./build/ and build one word, and keeps build/../.. from passing for build/*.
func tidy(text string) string {
	if !strings.Contains(text, "/") || strings.Contains(text, "://") {
		return text
	}
	return path.Clean(text)
}

// startsWith reports whether got begins with want, in which a lone * is any
// words. If whole is set, any further words must fit the last one wanted.
func startsWith(got, want []word, whole bool, fits func(want, got word) bool) bool {
	for i, w := range want {
		if w.text == "*" {
			for skipped := range len(got) + 1 {
				if rest := want[i+1:]; len(rest) == 0 || startsWith(got[skipped:], rest, whole, fits) {
					return true
				}
			}
			return false
		}
		if len(got) == 0 || !fits(w, got[0]) {
			return false
		}
		got = got[1:]
	}
	return !whole || len(want) == 0 || !slices.ContainsFunc(got, func(g word) bool { return !fits(want[len(want)-1], g) })
}

// contains reports whether got has the words of want in order, but for those
// that may be values of flags. If anchored, only such values may precede the first.
func contains(got, want []word, anchored bool, fits func(want, got word) bool) bool {
	rest := got
	for _, w := range want {
		found := func(g word) bool { return fits(w, g) }
		switch {
		case w.text == "*":
			anchored = false
		case w.afterFlag:
			if anchored = false; !slices.ContainsFunc(got, found) {
				return false
			}
		default:
			i := slices.IndexFunc(rest, found)
			if i < 0 || anchored && slices.ContainsFunc(rest[:i], func(g word) bool { return !g.afterFlag && !strings.HasPrefix(g.text, "+") }) {
				return false
			}
			rest, anchored = rest[i+1:], false
		}
	}
	return true
}
