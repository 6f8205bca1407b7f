package policy

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/policy/shell"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

const maxLinks = 40

var errLoop = errors.New("a path has a loop of symlinks")

// locate follows a name as the kernel would, so .. after a symlink leaves its
// target. What moves or removes a symlink does not follow it.
func (j *judge) locate(u use) file {
	if u.name == "." && u.access < reads && j.cwd == j.site.dir { // As in go test ./..., which then costs no system call.
		return file{use: u, path: j.cwd, exists: true}
	}
	f, rest := file{use: u}, shell.Join(j.cwd, u.name)
	if !path.IsAbs(rest) {
		f.path = rest
		return f
	}
	at, missing, links := "", 0, 0
	if pathutil.Within(rest, j.site.dir) { // What is above the session is not the agent's to change.
		at = j.site.dir[:strings.LastIndexByte(j.site.dir, '/')]
		rest = rest[len(at):]
	}
	for more := true; more && j.spend(1+len(at)/64); {
		var name string
		switch name, rest, more = strings.Cut(rest, "/"); name {
		case "", ".":
			continue
		case "..":
			at, missing = at[:max(0, strings.LastIndexByte(at, '/'))], max(0, missing-1)
			continue
		}
		next := at + "/" + name
		found := j.lookup(next, missing > 0 || !shell.Known(name))
		if found.target == "" || !more && u.access >= moves {
			if at = next; !found.exists {
				missing++
			}
			continue
		}
		if links++; links > maxLinks {
			j.err = errLoop
		}
		if !slices.Contains(strings.Split(rest, "/"), "..") {
			f.aliases = append(f.aliases, path.Join(next, rest))
		}
		switch rest, more = found.target+"/"+rest, true; {
		case path.IsAbs(rest):
			at, missing = "", 0
		case strings.HasPrefix(rest, shell.Unknown):
			f.path = rest
			return f
		}
	}
	f.path, f.exists = path.Clean(at+"/"), missing == 0
	return f
}

type entry struct {
	target string
	exists bool
}

// lookup asks the world about a name, unless that is sure to be in vain.
func (j *judge) lookup(name string, inVain bool) entry {
	switch name { // The world would answer these for drover, not for the command.
	case "/proc/self", "/proc/thread-self":
		return entry{exists: true}
	case "/proc/self/cwd", "/proc/thread-self/cwd":
		return entry{j.cwd, true}
	case "/proc/self/fd", "/proc/thread-self/fd":
		return entry{}
	}
	found, known := j.entries[name]
	if !known && !inVain && j.spend(lookupCost) {
		found.target, found.exists, j.err = j.world.Link(name)
		j.remember(name, found)
	}
	return found
}

func (j *judge) remember(name string, e entry) {
	if j.entries == nil {
		j.entries = map[string]entry{}
	}
	j.entries[name] = e
}

// followLink notes a symlink that a later command of the line may go through.
func (j *judge) followLink(c *shell.Command) {
	if c.Program() != "ln" {
		return
	}
	if options := shell.Parse(c.Args[1:], ""); options.Has("-s", "--symbolic") && len(options.Operands) == 2 {
		target, name := options.Operands[0], options.Operands[1]
		if isFolderName(name) {
			name += "/" + path.Base(target)
		}
		// It may be a folder that the link goes into, which must keep its name.
		if link := j.locate(use{name: name, access: removes}); !link.exists || j.lookup(link.path, true).target != "" {
			j.remember(link.path, entry{target, true})
		}
	}
}

func isFolderName(name string) bool {
	return strings.HasSuffix(name, "/") || path.Base(name) == "." || path.Base(name) == ".."
}
