package proc

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

type porch struct {
	testing.TB
	herd     *Herd
	listener *net.UnixListener
	// dial is a shell command that connects.
	dial string
}

func newPorch(t testing.TB) porch {
	p := porch{TB: t}
	dir := t.TempDir()
	self, err := os.Executable()
	p.must(err)
	p.herd, err = OpenHerd(t.Context(), filepath.Join(dir, "herd"))
	p.must(err)
	p.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(dir, "s")})
	p.must(err)
	p.must(p.listener.SetDeadline(time.Now().Add(2 * time.Minute)))
	t.Cleanup(func() { closeAll([]io.Closer{p.listener, p.herd}) })
	p.dial = "env " + dialVariable + "=" + p.listener.Addr().String() + " " + self
	return p
}

func (p porch) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p porch) startAgent(herd *Herd, session, script string) *Process {
	spec := shell("/", script)
	spec.Herd, spec.Env = herd, append(spec.Env, sessionVariable+"="+session)
	process, err := Start(spec)
	p.must(err)
	p.Cleanup(func() {
		process.Close()
		process.Wait()
	})
	return process
}

func (p porch) accept() *net.UnixConn {
	conn, err := p.listener.AcceptUnix()
	p.must(err)
	p.Cleanup(func() { conn.Close() })
	return conn
}

func (p porch) wantPeer(want Peer) {
	p.Helper()
	want.UID = os.Geteuid()
	if got, err := p.herd.Trace(p.accept()); err != nil || got != want {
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
			p.startAgent(p.herd, "other", "cat")
			p.startAgent(p.herd, "api", around[0]+p.dial+around[1])
			p.wantPeer(Peer{Agent: true, Session: "api"})
		})
	}
}

func TestTraceOfAnotherHerdsAgent(t *testing.T) {
	p := newPorch(t)
	p.startAgent(p.herd, "api", "cat")
	p.startAgent(nil, "api", p.dial)
	p.wantPeer(Peer{})
}

func TestTraceFailsOnceThePeerIsGone(t *testing.T) {
	p := newPorch(t)
	p.startAgent(p.herd, "api", p.dial+" and-leave").Wait()
	if peer, err := p.herd.Trace(p.accept()); err == nil {
		t.Errorf("got %+v", peer)
	}
}

func BenchmarkTraceOfTheOwner(b *testing.B) {
	p := newPorch(b)
	p.startAgent(p.herd, "api", "cat")
	owner := exec.Command("sh", "-c", p.dial)
	p.must(owner.Start())
	conn := p.accept()
	for b.Loop() {
		_, err := p.herd.Trace(conn)
		p.must(err)
	}
	p.must(conn.Close())
	p.must(owner.Wait())
}
