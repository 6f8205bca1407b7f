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

// Passed returns the files in the control data of a message.
func Passed(rights []byte) (fds []int, err error) {
	messages, err := syscall.ParseSocketControlMessage(rights)
	for _, message := range messages {
		some, _ := syscall.ParseUnixRights(&message) // Nothing else is ever sent.
		fds = append(fds, some...)
	}
	return fds, err
}
