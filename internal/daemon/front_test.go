package daemon

import (
	"errors"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
)

func TestOnlyOurOwnUserIsTheOwner(t *testing.T) {
	self := os.Geteuid()
	for _, c := range []struct {
		process proc.Peer
		err     error
		want    identity.PeerKind
	}{
		{proc.Peer{UID: self}, nil, identity.PeerOwner},
		{proc.Peer{UID: self + 1}, nil, identity.PeerStranger},
		{proc.Peer{UID: self, Agent: true}, nil, identity.PeerAgent},
		{proc.Peer{UID: self + 1, Agent: true}, nil, identity.PeerAgent},
		{proc.Peer{UID: self}, errors.New("gone"), identity.PeerUntraceable},
	} {
		if got := peerOf(c.process, c.err).Kind; got != c.want {
			t.Errorf("%+v and %v: got kind %d, want %d", c.process, c.err, got, c.want)
		}
	}
}

// CheckFlags binds nothing.
func TestPlainHTTPBeyondLoopbackMustBeAskedFor(t *testing.T) {
	h, err := home.At(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := CheckFlags(h, config.TCP{Listen: ":7420"}); err == nil || !strings.Contains(err.Error(), "--allow-plain-http") {
		t.Errorf("without the flag: %v", err)
	}
	if err := CheckFlags(h, config.TCP{Listen: ":7420", AllowPlainHTTP: true}); err != nil {
		t.Errorf("with the flag: %v", err)
	}
}

type countedConn struct {
	net.Conn
	closes int
}

func (c *countedConn) Close() error {
	c.closes++
	return nil
}

func TestConnectionsAreCapped(t *testing.T) {
	note, conn := capConnections(), &countedConn{}
	for range maxConnections + 1 {
		note(conn, http.StateNew)
	}
	note(conn, http.StateClosed)
	note(conn, http.StateClosed)
	note(conn, http.StateNew)
	if conn.closes != 1 {
		t.Errorf("closed %d, want only the one past the cap", conn.closes)
	}
}
