package hook

import (
	"fmt"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// executable names the running binary, even once it has been replaced on disk.
func executable() (string, error) { return fmt.Sprintf("/proc/%d/exe", os.Getpid()), nil }

// listen makes an abstract socket, which no tool can remove or replace, and
// which a killed daemon does not leave behind.
func listen(name string) (*net.UnixListener, error) {
	return net.ListenUnix("unix", &net.UnixAddr{Name: "@" + name})
}

func fromOwner(conn *net.UnixConn) (owner bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		owner = err == nil && int(peer.Uid) == os.Geteuid()
	})
	return err == nil && owner
}
