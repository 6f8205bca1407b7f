package proc

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

// largestPipe is the most that a pipe can hold, unless root has enlarged it.
const largestPipe = 1 << 20

// An output is the daemon's end of an agent's stdout or stderr. It closes
// itself at EOF.
type output struct {
	pipe *os.File
	// drained counts what was read after finish.
	drained int
}

func (o *output) Read(p []byte) (int, error) {
	n, err := o.pipe.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		n, err = o.drain(p)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrClosed) {
		_ = o.pipe.Close()
		return n, io.EOF
	}
	return n, err
}

// finish makes the output end after what the pipe holds now, even if a process
// that is out of reach keeps the other end open.
func (o *output) finish() {
	_ = o.pipe.SetReadDeadline(time.Now())
}

// drain reads without waiting.
func (o *output) drain(p []byte) (n int, err error) {
	if conn, err := o.pipe.SyscallConn(); err == nil && o.drained < largestPipe {
		_ = conn.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), p) })
	}
	if n <= 0 {
		return 0, io.EOF
	}
	o.drained += n
	return n, nil
}
