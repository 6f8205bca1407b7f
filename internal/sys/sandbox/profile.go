// Package sandbox has the operating system confine a process.
//
// A [Profile] says what the process may reach. It is started through a helper,
// which is this same binary: the helper confines itself, and then executes the
// program. A [Launch] is the other end of that, and stays outside.
package sandbox

import (
	"net/url"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
	"github.com/drover-sh/drover/internal/sys/sandbox/hosts"
)

// A Profile is what one process and its descendants may reach. Whatever it does
// not name may be read and not written. Its paths are absolute, have no symlinks
// before their last element, and need not exist. The longest path that covers a
// file decides.
type Profile struct {
	Mechanism Mechanism
	// Write and Temp may be written. They differ only to Landlock; see [Profile.Whole].
	Write, Temp []string
	// ReadOnly takes writing away, and Hidden reading too. Read gives reading back.
	ReadOnly, Hidden, Read []string
	// Closed has sockets, and folders of sockets, that may not be connected to.
	// So are the sockets in what is hidden, unless Sockets names them.
	Closed, Sockets []string

	// Hosts is nil if the network is open.
	Hosts hosts.List
	// Upstream, if set, chooses the person's own proxy for a URL.
	Upstream func(*url.URL) (*url.URL, error)
	// Refused, if set, hears of each HOST:PORT that is not among Hosts.
	Refused func(address string)
}

// Access is what a process can do at a path.
type Access = helper.Access

// These are as in package helper.
const (
	Hidden   = helper.Hidden
	Closed   = helper.Closed
	Readable = helper.Readable
	Writable = helper.Writable
)

func (p *Profile) rules() helper.Rules {
	lists := [][]string{p.Write, p.Temp, p.ReadOnly, p.Hidden, p.Read, p.Closed, p.Sockets}
	landlock := p.Mechanism.Kind == drover.SandboxLandlock
	all := helper.Rules{"/": Readable}
	// In this order, a folder comes before what it holds.
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...)))) {
		around, access := all.At(name)
		switch in := func(list []string) bool { return slices.Contains(list, name) }; {
		case in(p.Write):
			all[name] = Writable
		case in(p.Hidden) && !in(p.Read):
			all[name] = Hidden
		case in(p.Temp) && access != Hidden:
			all[name] = Writable
		case (in(p.Read) || in(p.Sockets)) && access < Readable:
			all[name] = Readable
		case in(p.ReadOnly) && access == Writable && (!landlock || !slices.Contains(p.Write, around)):
			all[name] = Readable
		case in(p.Closed) && access >= Readable && !landlock:
			all[name] = Closed
		}
	}
	return all
}

// Access returns what the process can do at a path.
func (p *Profile) Access(name string) Access {
	_, access := p.rules().At(name)
	return access
}

// Whole reports whether a writable folder takes new entries, and otherwise names
// the path in it that prevents that. Landlock cannot take a path out of a folder
// that it opens. So it opens the folder's other entries instead, one by one.
func (p *Profile) Whole(dir string) (obstacle string, whole bool) {
	obstacle, found := p.rules().LowerIn(dir, Writable)
	return obstacle, !found || p.Mechanism.Kind != drover.SandboxLandlock
}

// Reaches reports whether the process may connect to the socket at a path.
func (p *Profile) Reaches(socket string) bool {
	open, closed := longest(p.Sockets, socket), max(longest(p.Closed, socket), longest(p.Hidden, socket))
	return open >= closed
}

// longest returns the length of the longest path in a list that covers name.
func longest(list []string, name string) (length int) {
	for _, dir := range list {
		if pathutil.Within(name, dir) {
			length = max(length, len(dir))
		}
	}
	return length
}
