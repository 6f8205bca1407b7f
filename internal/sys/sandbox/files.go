package sandbox

import (
	"io"
	"net"
	"os"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
)

// mostFiles is as many as Linux passes in one message.
const mostFiles = 253

// SocketPair returns an end to use and an end to give to another process.
func SocketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // macOS cannot make them close on exec at once.
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	theirs = os.NewFile(uintptr(fds[1]), "control")
	if ours, err = unixConn(os.NewFile(uintptr(fds[0]), "control")); err != nil {
		_ = theirs.Close()
	}
	return ours, theirs, err
}

// unixConn takes a file over.
func unixConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}

// receive takes the files, or none, that the helper passed with one byte.
func receive(conn *net.UnixConn) (files []*os.File, err error) {
	rights := make([]byte, syscall.CmsgSpace(4*mostFiles))
	n, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil {
		return nil, err
	} else if n == 0 {
		return nil, io.EOF
	}
	fds, err := helper.Passed(rights[:size])
	for _, fd := range fds {
		// Only a file that does not block is served without a thread of its own.
		_ = syscall.SetNonblock(fd, true)
		files = append(files, os.NewFile(uintptr(fd), "from the sandbox"))
	}
	return files, err
}
