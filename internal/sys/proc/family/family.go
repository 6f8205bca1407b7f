// Package family finds and ends the processes that an agent has started.
package family

import (
	"bytes"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	// Grace is the time between SIGTERM and SIGKILL.
	Grace = 1500 * time.Millisecond
	// Patience is how long SIGKILL is repeated. What outlasts it belongs to
	// another user or is stuck in the kernel, and must not hang the daemon.
	Patience = 10 * time.Second
	// LongestPause is the most time between two looks at what is awaited.
	LongestPause = 20 * time.Millisecond
)

// MarkVariable is in the environment of an agent and of what it starts.
const MarkVariable = "DROVER_AGENT_MARK"

// An Identity names one process. A pid alone does not: pids are used again.
type Identity struct {
	PID int
	// Born is the start time, in the system's own unit.
	Born int64
}

// An Entry is a row of the system's process table.
type Entry struct {
	Identity
	Parent, Group, Session int
	Zombie                 bool
}

// A Family is the processes in a keeper's session, those that carry a mark,
// and the descendants of both. The calling process is never part of it.
type Family struct {
	// Keeper is 0, or a pid that cannot be reused meanwhile: the caller's own,
	// or that of a child which the caller has not reaped.
	Keeper int
	// Mark is empty, or how the members' MarkVariable begins.
	Mark string
	// known keeps members recognisable after the death of their parents.
	known map[Identity]bool
}

// End signals the family until gone reports true, or returns false if it never does.
func (f *Family) End(gone func() bool) bool {
	if gone() {
		return true
	}
	// Everyone is counted before anyone dies and takes a line of descent along.
	var members []Entry
	f.each(func(e Entry) { members = append(members, e) })
	for _, e := range members {
		e.Signal(syscall.SIGTERM)
		e.Signal(syscall.SIGCONT)
	}
	return Poll(Grace, gone) || Poll(Patience, func() bool {
		f.each(f.kill)
		return gone()
	})
}

// kill also takes the group of a keeper's child, which catches a process that
// forks and exits faster than the table can be read. The unreaped child keeps
// the group's id from being reused, and no stranger can join the group, since
// it is in a session that the family began.
func (f *Family) kill(e Entry) {
	if self := os.Getpid(); f.Keeper == self && e.Parent == self && e.Group != self && e.Group > 1 {
		_ = syscall.Kill(-e.Group, syscall.SIGKILL)
	}
	e.Signal(syscall.SIGKILL)
}

// Sweep ends a family that has lost its keeper.
func (f *Family) Sweep() bool { return f.End(f.Extinct) }

// Extinct reports whether no member lives. It looks more than once, because
// one look can miss a process that is in the middle of a fork or an exec.
func (f *Family) Extinct() bool {
	for look := range 3 {
		time.Sleep(time.Duration(look) * time.Millisecond)
		alive := false
		f.each(func(e Entry) { alive = alive || !e.Zombie })
		if alive {
			return false
		}
	}
	return true
}

// each visits the members as it finds them, a parent before its children. It
// begins with the highest pids, where short-lived processes usually are.
func (f *Family) each(visit func(Entry)) {
	self := os.Getpid()
	found := make(map[Identity]bool)
	seen := make(map[int]Entry)

	var isMember func(pid int) bool
	isMember = func(pid int) bool {
		if pid == self {
			return f.Keeper == self
		}
		if e, ok := seen[pid]; ok {
			return found[e.Identity]
		}
		e, ok := LookUp(pid)
		if !ok {
			return false
		}
		seen[pid] = e
		// A parent that is younger than its child is a stranger with a reused pid.
		descends := isMember(e.Parent) && seen[e.Parent].Born <= e.Born
		if descends || f.recognises(e) {
			found[e.Identity] = true
			visit(e)
		}
		return found[e.Identity]
	}

	pids := listPIDs()
	slices.Sort(pids)
	for _, pid := range slices.Backward(pids) {
		isMember(pid)
	}
	f.known = found
}

func (f *Family) recognises(e Entry) bool {
	return f.known[e.Identity] ||
		f.Keeper != 0 && e.Session == f.Keeper ||
		f.Mark != "" && HasMark(Environment(e.PID), f.Mark)
}

// HasMark reports whether the result of [Environment] has a mark that begins so.
func HasMark(environment []byte, mark string) bool {
	prefix := []byte(MarkVariable + "=" + mark)
	for variable := range bytes.SplitSeq(environment, []byte{0}) {
		if bytes.HasPrefix(variable, prefix) {
			return true
		}
	}
	return false
}

// Signal pins the process with a pidfd, where the kernel has them, before it
// checks who that is. No reuse of the pid can then misdirect the signal.
func (id Identity) Signal(sig syscall.Signal) {
	process, err := os.FindProcess(id.PID)
	if err != nil {
		return
	}
	if e, ok := LookUp(id.PID); ok && e.Identity == id {
		_ = process.Signal(sig)
	}
	_ = process.Release()
}

// Poll reports whether done became true within the limit.
func Poll(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; !done(); pause = min(2*pause, LongestPause) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
