package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// socketPatience bounds the wait for a socket maker that the agent has frozen.
const socketPatience = 10 * time.Second

// A network is a way into a network namespace. Only a process inside can make a
// socket there, so one stays behind to make them.
type network struct {
	mu    sync.Mutex
	maker *net.UnixConn
}

func (n *network) socket() (*os.File, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	_ = n.maker.SetDeadline(time.Now().Add(socketPatience))
	_, _ = n.maker.Write([]byte{0}) // The read fails too.
	files, err := receive(n.maker)
	if err != nil || len(files) != 1 {
		return nil, errors.New("the sandbox's network is gone")
	}
	return files[0], nil
}

func (n *network) dial(address string) (net.Conn, error) {
	to, err := loopbackAddress(address)
	if err != nil {
		return nil, err
	}
	socket, err := n.socket()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	// Loopback answers at once, unless the listener's queue is full.
	fd, limit := int(socket.Fd()), unix.NsecToTimeval(socketPatience.Nanoseconds())
	_, _ = unix.SetNonblock(fd, false), unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &limit)
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Connect(fd, to)
	}
	if err != nil && !errors.Is(err, unix.EISCONN) {
		return nil, fmt.Errorf("connect to %s in the sandbox: %w", address, err)
	}
	return net.FileConn(socket)
}

// loopbackAddress reads a HOST:PORT on IPv4's loopback.
func loopbackAddress(address string) (*unix.SockaddrInet4, error) {
	parsed, err := netip.ParseAddrPort(strings.Replace(address, "localhost:", "127.0.0.1:", 1))
	if err != nil || !parsed.Addr().Is4() || !parsed.Addr().IsLoopback() {
		return nil, fmt.Errorf("%s is not on loopback", address)
	}
	return &unix.SockaddrInet4{Addr: parsed.Addr().As4(), Port: int(parsed.Port())}, nil
}
