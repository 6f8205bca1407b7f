package hook

import (
	"fmt"
	"net"
	"os"
)

// listen binds by way of /proc, since the folder's path may be too long for a socket's address.
func listen(dir string) (*net.UnixListener, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketName)})
	if err == nil {
		listener.SetUnlinkOnClose(false) // By then that path leads elsewhere.
	}
	return listener, err
}
