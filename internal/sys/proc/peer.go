package proc

import (
	"errors"
	"maps"
	"net"
	"sync"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/proc/family"
)

// sessionVariable in a [Spec] says whose agent it is.
const sessionVariable = "DROVER_SESSION"

// maxClimbs bounds how often ancestors may die under one [Tracker.Trace].
const maxClimbs = 8

var errUntraceable = errors.New("the calling process is gone, or its ancestors keep changing")

// A Peer is the process that connected to a Unix socket.
type Peer struct {
	UID int
	// Agent is set if it descends from one of the tracker's keepers. Session is then
	// the DROVER_SESSION of that keeper's spec, which the agent cannot change.
	Agent   bool
	Session string
}

// credentials are what the kernel recorded when a peer connected.
type credentials struct {
	uid int
	// pid is 0 for a process outside our PID namespace, which is no descendant.
	pid int
}

// Trace says who is at the other end of a connection. After an error it could
// be anyone, an agent too.
func (h *Tracker) Trace(conn *net.UnixConn) (peer Peer, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return Peer{}, err
	}
	controlErr := raw.Control(func(fd uintptr) { peer, err = h.trace(int(fd)) })
	return peer, errors.Join(controlErr, err)
}

func (h *Tracker) trace(socket int) (Peer, error) {
	who, err := peerCredentials(socket)
	if err != nil {
		return Peer{}, err
	}
	keepers := h.keepers.snapshot()
	for range maxClimbs {
		ward, settled := keepers.above(who.pid)
		// A keeper outlives its descendants. So if the peer still lives after the
		// climb, no keeper of its can have been missed.
		if !peerLives(socket, who.pid) {
			break
		}
		if settled && ward == nil {
			return Peer{UID: who.uid}, nil
		} else if settled {
			return Peer{UID: who.uid, Agent: true, Session: ward.session}, nil
		}
	}
	return Peer{}, errUntraceable
}

// A ward is the agent under one keeper.
type ward struct {
	session, mark string
	// born is the keeper's start time.
	born int64
}

// wards has each by its keeper's pid.
type wards map[int]*ward

// above climbs from a process to its keeper, if it has one. It is not settled if
// an ancestor died on the way, and its children moved to another parent.
func (w wards) above(pid int) (_ *ward, settled bool) {
	if len(w) == 0 || pid == 0 {
		return nil, true
	}
	process, ok := family.LookUp(pid)
	for ok && w.predate(process) {
		if ward := w.of(process); ward != nil {
			return ward, true
		}
		// A parent that is younger than its child is a stranger with a reused pid.
		parent, visible := family.LookUp(process.Parent)
		if !visible || parent.Born > process.Born {
			// It is the top only if nothing has moved. A dying process shows no
			// parent either, and has no session.
			again, ok := family.LookUp(process.PID)
			return nil, ok && !visible && again.Identity == process.Identity && again.Parent == process.Parent && again.Session >= 0
		}
		process = parent
	}
	return nil, ok
}

// predate reports whether any keeper is old enough to be a process's ancestor.
func (w wards) predate(process family.Entry) bool {
	for _, ward := range w {
		if ward.born <= process.Born {
			return true
		}
	}
	return false
}

// of also goes by the session and the mark, which are all that is left of the
// tie where no keeper adopts an orphan.
func (w wards) of(process family.Entry) *ward {
	for _, keeper := range []int{process.Parent, process.Session} {
		if ward := w[keeper]; ward != nil {
			return ward
		}
	}
	variables := family.Environment(process.PID)
	for _, ward := range w {
		if family.HasMark(variables, ward.mark) {
			return ward
		}
	}
	return nil
}

// A roll lists the keepers that may have descendants.
type roll struct {
	mu    sync.Mutex
	wards wards
}

func (r *roll) snapshot() wards {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.wards)
}

// enrol must come before a keeper gets its order, and strike before it is reaped.
func (h *Tracker) enrol(keeper int, w ward) (strike func()) {
	if h == nil {
		return func() {}
	}
	if process, ok := family.LookUp(keeper); ok {
		w.born = process.Born
	}
	r := &h.keepers
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.wards == nil {
		r.wards = wards{}
	}
	r.wards[keeper] = &w
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.wards, keeper)
	}
}

func pidInUse(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
