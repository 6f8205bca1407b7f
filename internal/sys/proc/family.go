package proc

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	// grace is the time between SIGTERM and SIGKILL.
	grace = 1500 * time.Millisecond
	// patience is how long SIGKILL is repeated. What outlasts it belongs to
	// another user or is stuck in the kernel, and must not hang the daemon.
	patience = 10 * time.Second
	// longestPause is the most time between two looks at what is awaited.
	longestPause = 20 * time.Millisecond
)

// markVariable is in the environment of an agent and of what it starts.
const markVariable = "DROVER_AGENT_MARK"

// An identity names one process. A pid alone does not: pids are used again.
type identity struct {
	pid int
	// born is the start time, in the system's own unit.
	born int64
}

// An entry is a row of the system's process table.
type entry struct {
	identity
	parent, group, session int
	zombie                 bool
}

// A family is the processes in a keeper's session, those that carry a mark,
// and the descendants of both. The calling process is never part of it.
type family struct {
	// keeper is 0, or a pid that cannot be reused meanwhile: the caller's own,
	// or that of a child which the caller has not reaped.
	keeper int
	// mark is empty, or how the members' markVariable begins.
	mark string
	// known keeps members recognisable after the death of their parents.
	known map[identity]bool
}

// end signals the family until gone reports true, or returns false if it never does.
func (f *family) end(gone func() bool) bool {
	if gone() {
		return true
	}
	// Everyone is counted before anyone dies and takes a line of descent along.
	var members []entry
	f.each(func(e entry) { members = append(members, e) })
	for _, e := range members {
		e.signal(syscall.SIGTERM)
		e.signal(syscall.SIGCONT)
	}
	return poll(grace, gone) || poll(patience, func() bool {
		f.each(f.kill)
		return gone()
	})
}

// kill also takes the group of a keeper's child, which catches a process that
// forks and exits faster than the table can be read. The unreaped child keeps
// the group's id from being reused, and no stranger can join the group, since
// it is in a session that the family began.
func (f *family) kill(e entry) {
	if self := os.Getpid(); f.keeper == self && e.parent == self && e.group != self && e.group > 1 {
		_ = syscall.Kill(-e.group, syscall.SIGKILL)
	}
	e.signal(syscall.SIGKILL)
}

// sweep ends a family that has lost its keeper.
func (f *family) sweep() bool { return f.end(f.extinct) }

// extinct reports whether no member lives. It looks more than once, because
// one look can miss a process that is in the middle of a fork or an exec.
func (f *family) extinct() bool {
	for look := range 3 {
		time.Sleep(time.Duration(look) * time.Millisecond)
		alive := false
		f.each(func(e entry) { alive = alive || !e.zombie })
		if alive {
			return false
		}
	}
	return true
}

// each visits the members as it finds them, a parent before its children. It
// begins with the highest pids, where short-lived processes usually are.
func (f *family) each(visit func(entry)) {
	self := os.Getpid()
	found := make(map[identity]bool)
	seen := make(map[int]entry)

	var isMember func(pid int) bool
	isMember = func(pid int) bool {
		if pid == self {
			return f.keeper == self
		}
		if e, ok := seen[pid]; ok {
			return found[e.identity]
		}
		e, ok := lookUp(pid)
		if !ok {
			return false
		}
		seen[pid] = e
		// A parent that is younger than its child is a stranger with a reused pid.
		descends := isMember(e.parent) && seen[e.parent].born <= e.born
		if descends || f.recognises(e) {
			found[e.identity] = true
			visit(e)
		}
		return found[e.identity]
	}

	pids := listPIDs()
	slices.Sort(pids)
	for _, pid := range slices.Backward(pids) {
		isMember(pid)
	}
	f.known = found
}

func (f *family) recognises(e entry) bool {
	return f.known[e.identity] ||
		f.keeper != 0 && e.session == f.keeper ||
		f.mark != "" && hasMark(environment(e.pid), f.mark)
}

func hasMark(environment []byte, mark string) bool {
	prefix := []byte(markVariable + "=" + mark)
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if bytes.HasPrefix(variable, prefix) {
			return true
		}
	}
	return false
}

// signal pins the process with a pidfd, where the kernel has them, before it
// checks who that is. No reuse of the pid can then misdirect the signal.
func (id identity) signal(sig syscall.Signal) {
	process, err := os.FindProcess(id.pid)
	if err != nil {
		return
	}
	if e, ok := lookUp(id.pid); ok && e.identity == id {
		_ = process.Signal(sig)
	}
	_ = process.Release()
}

// poll reports whether done became true within the limit.
func poll(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !done(); pause = min(2*pause, longestPause) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
