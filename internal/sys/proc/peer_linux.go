package proc

import (
	"errors"

	"golang.org/x/sys/unix"
)

func peerCredentials(socket int) (credentials, error) {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return credentials{}, err
	}
	return credentials{uid: int(peer.Uid), pid: int(peer.Pid)}, nil
}

// peerLives asks about the very process that connected. Before Linux 6.5 it can
// only ask about its pid.
func peerLives(socket, pid int) bool {
	pidfd, err := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_PEERPIDFD)
	if errors.Is(err, unix.ENOPROTOOPT) {
		return pid == 0 || pidInUse(pid)
	} else if err != nil {
		return false
	}
	defer unix.Close(pidfd)
	for {
		exited, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return err == nil && exited == 0
		}
	}
}
