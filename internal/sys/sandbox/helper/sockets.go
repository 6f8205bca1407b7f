package helper

import (
	"os"
	"syscall"
)

func socketMakerArgs() []string { return []string{"drover", "sockets"} }

// makeSockets answers each byte with a new socket.
func makeSockets() {
	for requests := os.NewFile(ControlFD, "control"); ; {
		if _, err := requests.Read(make([]byte, 1)); err != nil {
			return
		}
		fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
		if err != nil || send(ControlFD, fd) != nil {
			return
		}
		_ = syscall.Close(fd)
	}
}

// send passes files, or none, with one byte.
func send(socket int, fds ...int) error {
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	return syscall.Sendmsg(socket, []byte{0}, rights, nil, 0)
}
