package proc

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/sys/assert"
)

type porch struct {
	testing.TB
	tracker  *Tracker
	listener *net.UnixListener
	// dial is a shell command that connects.
	dial string
}

func newPorch(t testing.TB) porch {
	p := porch{TB: t}
	dir := t.TempDir()
	self, err := os.Executable()
	assert.NoError(p, err)
	p.tracker, err = OpenTracker(t.Context(), filepath.Join(dir, "tracker"))
	assert.NoError(p, err)
	p.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "s")})
	assert.NoError(p, err)
	assert.NoError(p, p.listener.SetDeadline(time.Now().Add(2*time.Minute)))
	t.Cleanup(func() { closeAll([]io.Closer{p.listener, p.tracker}) })
	p.dial = "env " + dialVariable + "=" + p.listener.Addr().String() + " " + self
	return p
}

func (p porch) startAgent(tracker *Tracker, session, script string) *Process {
	spec := shell("/", script)
	spec.Tracker, spec.Env = tracker, append(spec.Env, sessionVariable+"="+session)
	process, err := Start(spec)
	assert.NoError(p, err)
	p.Cleanup(func() {
		process.Close()
		process.Wait()
	})
	return process
}

func (p porch) accept() *net.UnixConn {
	conn, err := p.listener.AcceptUnix()
	assert.NoError(p, err)
	p.Cleanup(func() { conn.Close() })
	return conn
}

func (p porch) wantPeer(want Peer) {
	p.Helper()
	want.UID = os.Geteuid()
	if got, err := p.tracker.Trace(p.accept()); err != nil || got != want {
		p.Errorf("got %+v and %v, want %+v", got, err, want)
	}
}

func TestTraceFindsTheKeeper(t *testing.T) {
	for name, around := range map[string][2]string{
		"child":        {"", ""},
		"lying":        {"DROVER_SESSION=other ", ""},
		"new session":  {"setsid env -i ", ""},
		"forked twice": {"(setsid env -i sh -c '", " &' &); cat"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPorch(t)
			p.startAgent(p.tracker, "other", "cat")
			p.startAgent(p.tracker, "api", around[0]+p.dial+around[1])
			p.wantPeer(Peer{Agent: true, Session: "api"})
		})
	}
}

func TestTraceOfAnotherTrackersAgent(t *testing.T) {
	p := newPorch(t)
	p.startAgent(p.tracker, "api", "cat")
	p.startAgent(nil, "api", p.dial)
	p.wantPeer(Peer{})
}

func TestTraceFailsOnceThePeerIsGone(t *testing.T) {
	p := newPorch(t)
	p.startAgent(p.tracker, "api", p.dial+" and-leave").Wait()
	if peer, err := p.tracker.Trace(p.accept()); err == nil {
		t.Errorf("got %+v", peer)
	}
}

func BenchmarkTraceOfTheOwner(b *testing.B) {
	p := newPorch(b)
	p.startAgent(p.tracker, "api", "cat")
	owner := exec.Command("sh", "-c", p.dial)
	assert.NoError(p, owner.Start())
	conn := p.accept()
	for b.Loop() {
		_, err := p.tracker.Trace(conn)
		assert.NoError(p, err)
	}
	assert.NoError(p, conn.Close())
	assert.NoError(p, owner.Wait())
}
