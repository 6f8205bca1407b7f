package proc

import "golang.org/x/sys/unix"

func peerCredentials(socket int) (credentials, error) {
	peer, err := unix.GetsockoptXucred(socket, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return credentials{}, err
	}
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return credentials{uid: int(peer.Uid), pid: pid}, err
}

func peerLives(_, pid int) bool { return pid != 0 && pidInUse(pid) }
