package policy

import (
	"cmp"
	"path"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
)

// uses are the files that one command names.
type uses []use

func (u *uses) add(how access, tree bool, names ...string) {
	for _, name := range names {
		*u = append(*u, use{name, how, tree})
	}
}

// everythingIn names whatever may be under a folder, but not the folder.
func everythingIn(dir string) string { return dir + "/" + shell.Unknown }

func usesOf(c *shell.Command) (u uses) {
	program, args := c.Program(), c.Args[1:]
	if !c.Genuine() {
		u.add(mentions, false, c.Args[0])
	}
	if program == "cd" || program == "pushd" {
		u.add(looks, false, shell.Parse(args, "").Operands...)
	} else if !c.Passive && !u.ofChanger(asRemover(program, args), args) && !u.ofReader(program, args, c.Piped) {
		u.ofOther(program, args)
	}
	return u
}

// asRemover takes an unknown program for rm if it has the flags that only rm has.
func asRemover(program string, args []string) string {
	if program == shell.Unknown && len(args) > 0 && shell.Among(args[0], "-rf -fr -Rf -fR") {
		return "rm"
	}
	return program
}

// ofChanger knows the programs whose job is to change files.
func (u *uses) ofChanger(program string, args []string) bool {
	switch program {
	case "rm", "rmdir", "unlink", "shred":
		o := shell.Parse(args, "-n -s")
		u.add(removes, o.Has("-r", "-R", "--recursive"), o.Operands...)
	case "rimraf", "del-cli", "trash", "trash-put":
		u.add(removes, true, shell.Parse(args, "").Operands...)
	case "mkdir", "touch", "truncate", "tee":
		valued := map[string]string{"mkdir": "-m --mode", "touch": "-d -t -r --date", "truncate": "-s -r --size"}[program]
		u.add(writes, false, shell.Parse(args, valued).Operands...)
	case "chmod", "chown", "chgrp":
		o := shell.Parse(args, "")
		if program != "chmod" || !o.Has("-x", "-w", "-r") { // There, the mode looks like a flag.
			o.Operands = afterFirst(o.Operands)
		}
		u.add(writes, o.Has("-R", "--recursive"), o.Operands...)
	case "cp", "mv", "ln", "install":
		o := shell.Parse(args, "-t --target-directory -S -m -o -g")
		u.ofCopy(program, o, o.Value("-t", "--target-directory"))
	case "rsync":
		u.ofCopy(program, shell.Parse(args, rsyncValued), "")
	case "scp":
		u.ofCopy(program, shell.Parse(args, "-i -F -o -P -J"), "")
	case "dd":
		for _, arg := range args {
			if name, ok := strings.CutPrefix(arg, "of="); ok {
				u.add(writes, false, name)
			} else if name, ok := strings.CutPrefix(arg, "if="); ok {
				u.add(reads, false, name)
			}
		}
	case "tar":
		u.ofTar(args)
	case "zip":
		if o := shell.Parse(args, "-x -P"); len(o.Operands) > 0 {
			u.add(writes, false, o.Operands[0])
			u.add(reads, o.Has("-r"), o.Operands[1:]...)
		}
	default:
		return false
	}
	return true
}

func (u *uses) ofCopy(program string, o shell.Options, folder string) {
	sources, target := o.Operands, folder+"/"
	switch {
	case folder != "":
	case program == "install" && o.Has("-d"):
		u.add(writes, false, sources...)
		return
	case len(sources) < 2:
		target = "."
	default:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	for _, source := range sources {
		switch program {
		case "mv":
			u.add(moves, true, source)
		case "ln":
			u.add(mentions, false, source)
		default:
			u.add(reads, o.Has("-r", "-R", "-a", "--recursive", "--archive"), source)
		}
		if isFolderName(target) && !isFolderName(source) {
			u.add(writes, false, target+"/"+path.Base(source))
		}
	}
	switch {
	case program == "ln" && !isFolderName(target): // It replaces a link, and does not follow it.
		u.add(removes, false, target)
	case program == "rsync" && o.Has("--delete", "--delete-after", "--delete-before", "--delete-during", "--delete-excluded"):
		u.add(removes, true, everythingIn(target))
	default:
		u.add(writes, false, target)
	}
}

func (u *uses) ofTar(args []string) {
	if len(args) > 0 && !shell.IsFlag(args[0]) {
		args = append([]string{"-" + args[0]}, args[1:]...)
	}
	o := shell.Parse(args, "-f --file -C --directory --exclude -T -X")
	archive, dir := o.Value("-f", "--file"), cmp.Or(o.Value("-C", "--directory"), ".")
	if o.Has("-c", "-r", "-u", "--create") {
		u.add(writes, false, archive)
		for _, name := range o.Operands {
			u.add(reads, true, shell.Join(dir, name))
		}
		return
	}
	if u.add(reads, false, archive); o.Has("-x", "--extract") && !o.Has("-O") {
		u.add(writes, false, dir)
	}
}

func afterFirst(words []string) []string { return words[min(1, len(words)):] }

func orHere(names []string) []string {
	if len(names) == 0 {
		return []string{"."}
	}
	return names
}
