package hook

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// acceptPause is the wait after an accept that fails, as for want of descriptors.
const acceptPause = 100 * time.Millisecond

// A Server takes the calls of one Codex's hooks.
type Server[Call any] struct {
	// Command is the hook's program and arguments. With no input, it only
	// checks that it reaches the server.
	Command []string
	// Paths are those that the hook needs of a sandbox.
	Paths []string
	// Calls has the calls as they come.
	Calls chan Call

	parse    Parser[Call]
	dir      string
	listener *net.UnixListener
	closed   chan struct{}
}

// A Parser makes a call of a hook's input, or reports false to fail the hook.
// The hook waits for the first use of answer, which never blocks, and prints
// its argument as JSON.
type Parser[Call any] func(input []byte, answer func(output any)) (Call, bool)

// Listen opens a socket for a process's hooks, in a folder that only this user can enter.
func Listen[Call any](process proc.Spec, parse Parser[Call]) (*Server[Call], error) {
	if !canRun.Load() {
		return nil, errors.New("call hook.Main early in main or TestMain")
	}
	self, err := process.Self()
	if err != nil {
		return nil, err
	}
	dir, err := process.Scratch("codex")
	if err != nil {
		return nil, err
	}
	listener, err := listen(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s := &Server[Call]{
		Command:  []string{self, argument, dir},
		Paths:    []string{self, dir},
		dir:      dir,
		Calls:    make(chan Call),
		parse:    parse,
		listener: listener,
		closed:   make(chan struct{}),
	}
	go s.accept()
	return s, nil
}

// Close fails the hooks that still wait.
func (s *Server[Call]) Close() {
	close(s.closed)
	_, _ = s.listener.Close(), os.RemoveAll(s.dir) // Nothing is lost.
}

func (s *Server[Call]) accept() {
	for {
		conn, err := s.listener.AcceptUnix()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(acceptPause)
		default:
			go s.serve(conn)
		}
	}
}

func (s *Server[Call]) serve(conn *net.UnixConn) {
	defer conn.Close()

	if output, ok := s.exchange(conn); ok {
		_ = json.NewEncoder(conn).Encode(output) // Codex ends a hook that it no longer needs.
	}
}

func (s *Server[Call]) exchange(conn io.Reader) (output any, ok bool) {
	input, err := jsonl.NewReader(conn).Next()
	if err != nil {
		return struct{}{}, errors.Is(err, io.EOF)
	}
	answered := make(chan any, 1)
	call, ok := s.parse(input, func(output any) {
		select {
		case answered <- output:
		default:
		}
	})
	if !ok {
		return nil, false
	}
	select {
	case s.Calls <- call:
	case <-s.closed:
		return nil, false
	}
	select {
	case output = <-answered:
		return output, true
	case <-s.closed:
		return nil, false
	}
}
