package keeper

import (
	"errors"
	"os"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
)

// socketFD is the one file that a keeper inherits. The files of each command arrive on it, and its end ends the keeper.
const socketFD = 3

// Files are what a keeper needs for one command.
type Files struct {
	// Leash carries the [Order] and any renewals. Its end means "end the agent".
	Leash *os.File
	// Reports carries a [StartReport] and then an [EndReport].
	Reports               *os.File
	Stdin, Stdout, Stderr *os.File
	// Control goes to a sandbox's helper. It is set exactly if the order has one.
	Control *os.File
	// Hold, if set, is only held open while the command runs, and with it any lock.
	Hold *os.File
}

// The places of the files in a message.
const (
	leashFile = iota
	reportsFile
	stdinFile
	stdoutFile
	stderrFile
	controlFile
	holdFile
)

// Rights returns the control message that passes the files to a keeper, along with any one byte.
func (f Files) Rights() []byte {
	var fds []int
	for _, file := range []*os.File{f.Leash, f.Reports, f.Stdin, f.Stdout, f.Stderr, f.Control, f.Hold} {
		if file != nil {
			fds = append(fds, int(file.Fd()))
		}
	}
	return syscall.UnixRights(fds...)
}

// receive waits for the files of the next command. It returns none once the daemon is done with this keeper.
func receive() []int {
	rights := make([]byte, syscall.CmsgSpace(4*(holdFile+1)))
	_, size, flags, _, err := syscall.Recvmsg(socketFD, make([]byte, 1), rights, 0)
	if errors.Is(err, syscall.EINTR) {
		return receive()
	} else if err != nil || flags&syscall.MSG_CTRUNC != 0 {
		return nil
	}
	fds, _ := helper.Passed(rights[:size]) // The kernel wrote them.
	for _, fd := range fds {
		syscall.CloseOnExec(fd) // Only this goroutine forks.
	}
	return fds
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = syscall.Close(fd)
	}
}
