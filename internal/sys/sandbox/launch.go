package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
)

// ErrFailed is wrapped by the error of a sandbox that could not be set up.
var ErrFailed = errors.New("the sandbox did not start")

// A Command is a program to run in a sandbox. Path and Dir are absolute.
type Command struct {
	Path, Dir string
	Args, Env []string
}

// A Launch starts one confined process, and then serves it from outside.
type Launch struct {
	// Control must be the helper's [helper.ControlFD]. [Launch.Await] closes it.
	Control *os.File
	Entry   helper.Entry

	profile *Profile
	order   helper.Order
	ours    *net.UnixConn
	network *network
	// stop ends all serving.
	ctx  context.Context
	stop context.CancelFunc
}

// Prepare makes ready for a helper, which the caller then starts with [helper.Args],
// [helper.Env] and [helper.Entry.Apply]. The caller must close the launch.
func Prepare(profile *Profile, command Command) (_ *Launch, err error) {
	l := &Launch{profile: profile}
	l.ctx, l.stop = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			l.Close()
			err = fmt.Errorf("%w: %w", ErrFailed, err)
		}
	}()
	if profile.Hosts != nil && !profile.Mechanism.LimitsHosts() {
		return nil, fmt.Errorf("%s cannot limit the network", profile.Mechanism.Kind)
	}
	if command, err = l.arrange(command); err != nil {
		return nil, err
	}
	m := profile.Mechanism
	l.order.Namespaces, l.order.Landlock, l.order.ABI, l.order.Filter = m.Kind == drover.SandboxNamespaces, m.Kind == drover.SandboxLandlock, m.ABI, m.Filter
	l.order.Rules, l.order.Sockets = profile.rules().Sorted(), pathutil.Convert[helper.Path](profile.Sockets)
	l.order.Path, l.order.Dir = helper.Path(command.Path), helper.Path(command.Dir)
	l.order.Args, l.order.Env = pathutil.Convert[helper.Path](command.Args), pathutil.Convert[helper.Path](command.Env)
	l.ours, l.Control, err = SocketPair()
	return l, err
}

// Await returns once the program runs in its sandbox. If only the program is at
// fault, the error is a [syscall.Errno]. Any other wraps [ErrFailed].
func (l *Launch) Await() error {
	_ = l.Control.Close()
	defer l.ours.Close()
	// A failed write means a dead helper, which its silence tells too.
	_, _ = json.NewEncoder(l.ours).Encode(l.order), l.ours.CloseWrite()
	files, err := receive(l.ours)
	if err != nil {
		return fmt.Errorf("%w: its helper ended without a word", ErrFailed)
	}
	// The helper's end closes as it executes the program.
	var failed helper.Failure
	switch err = json.NewDecoder(l.ours).Decode(&failed); {
	case errors.Is(err, io.EOF):
		if err = l.serve(files); err == nil {
			return nil
		}
	case err == nil && failed.Errno == 0:
		err = errors.New(failed.Cause)
	}
	for _, file := range files {
		_ = file.Close()
	}
	if failed.Errno != 0 {
		return failed.Errno
	}
	return fmt.Errorf("%w: %w", ErrFailed, err)
}

// Dial connects to a TCP address on the confined process's loopback. A nil launch
// is that of a process which is not confined.
func (l *Launch) Dial(ctx context.Context, address string) (net.Conn, error) {
	if l == nil || l.network == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	return l.network.dial(address)
}

// Close ends what was served to the process. It does nothing to a nil launch.
func (l *Launch) Close() {
	if l == nil {
		return
	}
	l.stop()
	if l.ours != nil {
		_, _ = l.ours.Close(), l.Control.Close()
	}
}

// closeLater closes something along with the launch.
func (l *Launch) closeLater(c io.Closer) { context.AfterFunc(l.ctx, func() { _ = c.Close() }) }

// starting lets one helper start at a time. In a new user namespace a child waits on a pipe for its id
// maps. Two that were forked together can hold each other's pipe open, so if this process were killed,
// they would wait for ever with its locks and its socket.
var starting sync.Mutex

// Start runs the program as a child of this process, with cmd's standard files.
// After an error no process is left.
func (l *Launch) Start(cmd *exec.Cmd) (err error) {
	if cmd.Path, err = executable(); err != nil {
		return fmt.Errorf("%w: %w", ErrFailed, err)
	}
	cmd.Args, cmd.Env, cmd.ExtraFiles, cmd.SysProcAttr = helper.Args(), helper.Env(), []*os.File{l.Control}, &syscall.SysProcAttr{}
	l.Entry.Apply(cmd.SysProcAttr)
	starting.Lock()
	err = cmd.Start()
	starting.Unlock()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrFailed, startError(err))
	}
	if err = l.Await(); err != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
	return err
}

// startError puts in words how systems refuse a namespace.
func startError(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok && slices.Contains([]syscall.Errno{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EINVAL, unix.ENOSYS}, errno) {
		return fmt.Errorf("this system does not allow it (%w)", errno)
	}
	return err
}

func probe(m Mechanism) error {
	l, err := Prepare(&Profile{Mechanism: m, Hidden: []string{"/etc/passwd", "/var"}}, probeCommand())
	if err != nil {
		return err
	}
	defer l.Close()
	var cmd exec.Cmd
	if err = l.Start(&cmd); err == nil {
		return cmd.Wait()
	}
	if both, ok := err.(interface{ Unwrap() []error }); ok {
		return both.Unwrap()[1] // That it did not start goes without saying.
	}
	return err
}
