package hook

import (
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover/internal/agent/proc"
)

func executable() (string, error) { return proc.PinnedExecutable() }

func listen(name string) (*net.UnixListener, error) {
	return net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(os.TempDir(), name)})
}

func fromOwner(conn *net.UnixConn) (owner bool) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	err = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptXucred(int(fd), unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
		owner = err == nil && int(peer.Uid) == os.Geteuid()
	})
	return err == nil && owner
}
