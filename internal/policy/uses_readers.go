package policy

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// The flags that take a value.
const (
	grepValued  = "-e -f -m -A -B -C -d --regexp --file --include --exclude --exclude-dir --max-count"
	rgValued    = "-e -f -m -A -B -C -g -t -T -j -M -r --regexp --file --glob --iglob --type --type-not --max-count --max-depth"
	sedValued   = "-e -f --expression --file"
	awkValued   = "-F -v -f"
	rsyncValued = "-e --rsh -f --filter --exclude --include --exclude-from"
)

// ofReader knows the programs that mostly read files, or use none.
func (u *uses) ofReader(program string, args []string, piped bool) bool {
	switch program {
	case "echo", "printf", "basename", "dirname", "which", "type", "sleep", "seq", "tr", "expr", "kill":
	case "ls", "stat", "test", "[", "du", "df", "tree", "realpath", "readlink":
		u.add(looks, false, shell.Parse(args, "-I").Operands...)
	case "cat", "wc", "nl", "tac", "cmp", "comm", "strings", "od", "hexdump", "md5sum", "sha1sum", "sha256sum", "shasum":
		u.add(reads, false, shell.Parse(args, "").Operands...)
	case "head", "tail":
		u.add(reads, false, shell.Parse(args, "-n -c").Operands...)
	case "cut":
		u.add(reads, false, shell.Parse(args, "-d -f -c -b").Operands...)
	case "diff":
		o := shell.Parse(args, "-x -I")
		u.add(reads, o.Has("-r", "--recursive"), o.Operands...)
	case "sort":
		o := shell.Parse(args, "-o --output -k -t")
		u.add(reads, false, o.Operands...)
		u.add(writes, false, o.Value("-o", "--output"))
	case "grep", "egrep", "fgrep":
		o := shell.Parse(args, grepValued)
		u.ofSearch(o, o.Has("-r", "-R", "--recursive"))
	case "rg", "ag", "ack":
		if o := shell.Parse(args, rgValued); slices.Contains(args, "--files") {
			u.add(looks, false, o.Operands...)
		} else {
			u.ofSearch(o, !piped || len(o.Operands) > 1)
		}
	case "sed":
		o := shell.Parse(withoutBackupSuffix(args), sedValued)
		u.ofScripted(o, o.Has("-i", "--in-place"), o.Has("-e", "-f", "--expression", "--file"))
	case "awk", "gawk", "mawk":
		o := shell.Parse(args, awkValued)
		u.ofScripted(o, slices.Contains(args, "inplace"), o.Has("-f"))
	case "jq":
		o := shell.Parse(args, "-f")
		u.ofScripted(o, false, o.Has("-f"))
	case "find":
		roots, expression := shell.FindRoots(args)
		u.add(looks, false, roots...)
		for _, root := range roots {
			if slices.Contains(expression, "-delete") {
				u.add(removes, true, everythingIn(root))
			}
		}
	default:
		return false
	}
	return true
}

func (u *uses) ofSearch(o shell.Options, tree bool) {
	if !o.Has("-e", "-f", "--regexp", "--file") {
		o.Operands = afterFirst(o.Operands)
	}
	if tree {
		o.Operands = orHere(o.Operands)
	}
	u.add(reads, tree, o.Operands...)
	u.add(reads, false, o.Value("-f", "--file"))
}

// ofScripted is for a program whose first operand is a script, unless a flag gave one.
func (u *uses) ofScripted(o shell.Options, inPlace, scriptGiven bool) {
	if !scriptGiven {
		o.Operands = afterFirst(o.Operands)
	}
	if u.add(reads, false, o.Value("-f", "--file")); inPlace {
		u.add(writes, false, o.Operands...)
	} else {
		u.add(reads, false, o.Operands...)
	}
}

// withoutBackupSuffix turns -i.bak, and BSD's -i with an empty argument, into -i.
func withoutBackupSuffix(args []string) (kept []string) {
	for _, arg := range args {
		if strings.HasPrefix(arg, "-i") {
			kept = append(kept, "-i")
		} else if arg != "" {
			kept = append(kept, arg)
		}
	}
	return kept
}

// runners take subcommands and task names, which may also be the names of folders.
const runners = "go npm pnpm yarn bun cargo make just mvn gradle gradlew docker gh kubectl uv poetry pip dotnet"

// ofOther takes any argument of any other program for a possible file.
func (u *uses) ofOther(program string, args []string) {
	// A key that a program is given to log in with is used, but not shown.
	var skipped, written string
	switch program {
	case "git":
		u.ofGit(args)
		return
	case "ssh-add":
		return
	case "ssh", "sftp":
		skipped = "-i"
	case "kubectl", "helm":
		skipped = "--kubeconfig"
	case "gh":
		skipped = "-b --body -t --title"
	case "curl":
		skipped, written = "--netrc-file", "-o --output"
	case "wget":
		written = "-O --output-document -P --directory-prefix"
	case "unzip":
		written = "-d"
	case "perl":
		if o := shell.Leading(withoutBackupSuffix(args), "-e -E -M -I"); o.Has("-i") {
			u.add(writes, false, o.Operands...)
			return
		}
	}
	o := shell.Parse(args, skipped+" "+written)
	for _, flag := range o.Flags {
		if shell.Among(flag.Name, written) {
			u.add(writes, false, flag.Value)
		} else if !shell.Among(flag.Name, skipped) {
			u.mention(flag.Value)
		}
	}
	for _, operand := range o.Operands {
		if strings.ContainsAny(operand, "./") || !shell.Among(program, runners) {
			u.mention(strings.TrimSuffix(operand, "/...")) // To go, that is a folder and all under it.
		}
	}
}

// mention adds a word, and what follows the = or @ in it, as in curl -F f=@file.
func (u *uses) mention(word string) {
	word = strings.TrimPrefix(word, "file://")
	if word == "" || len(word) > 4096 || strings.Contains(word, "\n") || strings.Contains(word, "://") {
		return
	}
	u.add(mentions, false, word)
	if i := strings.LastIndexAny(word, "=@"); i >= 0 {
		u.add(mentions, false, word[i+1:])
	}
}
