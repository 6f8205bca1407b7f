// Package hook carries the calls of Codex's hooks to the adapter. The hook's
// program is this same binary, which passes its input to a socket and prints
// the answer.
package hook

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
)

const (
	argument   = "codex-hook"
	socketName = "s"
)

// canRun guards against naming a binary that would not act as a hook.
var canRun atomic.Bool

// Main must come early in main and in TestMain. It returns at once, unless this
// process was started as a hook: then it never returns.
func Main() {
	if len(os.Args) != 3 || os.Args[1] != argument {
		canRun.Store(true)
		return
	}
	if err := ask(os.Args[2], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "cannot reach drover's gate:", err)
		syscall.Exit(1)
	}
	syscall.Exit(0) // Under the race detector os.Exit lingers for a second.
}

func ask(dir string, input io.Reader, output io.Writer) error {
	// The whole path may be too long for a socket's address.
	if err := os.Chdir(dir); err != nil {
		return err
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socketName})
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := io.Copy(conn, input); err != nil {
		return err
	}
	if err := conn.CloseWrite(); err != nil {
		return err
	}
	size, err := io.Copy(output, conn)
	if err == nil && size == 0 {
		return errors.New("it gave no answer") // Codex would take silence for consent.
	}
	return err
}
