package policy

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// A form is one way to call a program. It is written as the program and these terms:
//
//	word      the next word in lower case, where only flags and their values may come between
//	...       any words
//	-x, -x=v  a flag that is anywhere, with that value
//	<name>    one of the [probes]
//	!term     a flag, a word or a NAME=value that is nowhere
//
// Each term may list choices with |, and hold the wildcard *.
type form struct {
	words, flags, absent []choices
	probe                func(*invocation) bool
}

type choices []string

const anyWords = "..."

// forms has a table's lines by the [programName] that they are for.
type forms map[string][]form

func parseForms(table string) forms {
	parsed := forms{}
	for line := range strings.Lines(strings.TrimSpace(table)) {
		var f form
		terms := strings.Fields(line)
		for _, term := range terms[1:] {
			switch term[0] {
			case '<':
				f.probe = probes[term]
			case '!':
				f.absent = append(f.absent, strings.Split(term[1:], "|"))
			case '-':
				f.flags = append(f.flags, strings.Split(term, "|"))
			default:
				f.words = append(f.words, strings.Split(term, "|"))
			}
		}
		for program := range strings.SplitSeq(terms[0], "|") {
			parsed[programName(program)] = append(parsed[programName(program)], f)
		}
	}
	return parsed
}

// programName drops a folder and a version, as of prisma@5 or python3.12. A package
// such as @railway/cli goes by its scope.
func programName(program string) string {
	name, _, _ := strings.Cut(path.Base(program), "@")
	if name == "cli" && strings.HasPrefix(program, "@") {
		name = path.Dir(program[1:])
	}
	return strings.TrimRight(name, "0123456789.")
}

// An invocation is a command's arguments as far as they can be told apart
// without knowing which of its flags take a value.
type invocation struct {
	*shell.Command
	// flags have the value that is attached to them, or else the word that follows.
	flags    []shell.Flag
	operands []operand
}

type operand struct {
	// text is in lower case.
	text string
	// index is its place in Args.
	index int
	// mayBeValue is set if it may belong to the flag before it.
	mayBeValue bool
}

// switches take no value in any common program, or else a program, as -m does in Python.
const switches = "-y --yes -it -ti -T -m --rm --quiet --silent --verbose --frozen --locked --no-sync --no-install"

func readInvocation(c *shell.Command) *invocation {
	in, open, ended := &invocation{Command: c}, false, false
	for i, arg := range c.Args {
		switch {
		case i == 0:
		case arg == "--" && !ended:
			open, ended = false, true
		case shell.IsFlag(arg) && !ended:
			name, value, attached := strings.Cut(arg, "=")
			in.flags, open = append(in.flags, shell.Flag{Name: name, Value: strings.ToLower(value)}), !attached && !shell.Among(name, switches)
		default:
			text := strings.ToLower(arg)
			if open {
				in.flags[len(in.flags)-1].Value = text
			}
			// A word such as +nightly chooses cargo's toolchain.
			in.operands, open = append(in.operands, operand{text, i, open || strings.HasPrefix(arg, "+")}), false
		}
	}
	return in
}

func (f form) matches(in *invocation) bool {
	lacks := func(flags choices) bool { return !slices.ContainsFunc(flags, in.hasFlag) }
	has := func(terms choices) bool { return slices.ContainsFunc(terms, in.has) }
	for range after(f.words, in.operands) {
		return !slices.ContainsFunc(f.flags, lacks) && !slices.ContainsFunc(f.absent, has) && (f.probe == nil || f.probe(in))
	}
	return false
}

// after yields the operands that are left by each way in which they can begin with words.
func after(words []choices, operands []operand) iter.Seq[[]operand] {
	return func(yield func([]operand) bool) {
		// reached[i] is set if the words so far can have used up i operands.
		reached := make([]bool, len(operands)+1)
		reached[0] = true
		for _, word := range words {
			next, skips := make([]bool, len(reached)), word[0] == anyWords
			for i, here := range reached {
				if !here {
					continue
				}
				if next[i] = next[i] || skips; i < len(operands) {
					reached[i+1] = reached[i+1] || skips || operands[i].mayBeValue
					next[i+1] = !skips && word.match(operands[i].text)
				}
			}
			reached = next
		}
		for i, here := range reached {
			if here && !yield(operands[i:]) {
				return
			}
		}
	}
}

func (c choices) match(text string) bool {
	return slices.ContainsFunc(c, func(pattern string) bool { return shell.Match(pattern, text) })
}

func (in *invocation) has(term string) bool {
	if shell.IsFlag(term) {
		return in.hasFlag(term)
	}
	if name, value, isVariable := strings.Cut(term, "="); isVariable && in.Assigned(name) == value {
		return true
	}
	term = strings.ToLower(term)
	return slices.ContainsFunc(in.operands, func(o operand) bool { return shell.Match(term, o.text) })
}

func (in *invocation) hasFlag(term string) bool {
	name, value, valued := strings.Cut(term, "=")
	return slices.ContainsFunc(in.flags, func(flag shell.Flag) bool {
		switch {
		case valued && len(name) == 2: // As in -sX DELETE and -XDELETE.
			before, attached, found := strings.Cut(flag.Name, name[1:])
			return found && isShortFlags(before) && shell.Match(value, cmp.Or(strings.ToLower(attached), flag.Value))
		case valued:
			return flag.Name == name && shell.Match(value, flag.Value)
		case len(name) == 2 && isShortFlags(flag.Name):
			return strings.Contains(flag.Name, name[1:])
		}
		return shell.Match(name, flag.Name) && !shell.Among(flag.Value, "false none")
	})
}

// isShortFlags tells -fv from -destroy and -HUP.
func isShortFlags(flag string) bool {
	return len(flag) <= 5 && strings.Trim(flag[1:], "abcdefghijklmnopqrstuvwxyz") == ""
}

// onlyTells reports whether it is a dry run, or asks for help or a version.
func (in *invocation) onlyTells() bool {
	const flags = "--help -help --dry-run -dry-run --dryrun --dry -DdryRun --what-if --pretend --preview-only --generate-cli-skeleton"
	isHelp := func(o operand) bool { return o.text == "help" && !o.mayBeValue }
	switch last := in.Args[len(in.Args)-1]; {
	case in.hasFlag("--no-dry-run"):
		return false
	case last == "-h", last == "--version" && len(in.Args) == 2: // Elsewhere, these name a host and a release.
		return true
	case len(in.operands) > 0 && (isHelp(in.operands[0]) || in.Program() == "aws" && last == "help"):
		return true
	}
	return slices.ContainsFunc(strings.Fields(flags), in.hasFlag)
}
