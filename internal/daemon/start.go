package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// A daemon in the background writes one of these to readyFD: readyWord, or
// else the reason why it could not start.
const (
	readyFD   = 3
	readyWord = "ready"
)

// startLimit covers a daemon that is slow to come, or slow to go.
const startLimit = time.Minute

// ErrStopped means that a person stopped the daemon, so a waiter left it at that.
var ErrStopped = errors.New("the daemon was stopped")

// Start returns once a daemon answers, and starts one if there is none. Any
// number of commands may call it at once. With onlyAfterCrash it does not undo a
// deliberate stop.
func Start(ctx context.Context, h home.Home, onlyAfterCrash bool) error {
	if err := h.Create(); err != nil {
		return err
	}
	for deadline := time.Now().Add(startLimit); time.Now().Before(deadline); {
		if settled, err := tryStart(ctx, h, onlyAfterCrash); settled || err != nil {
			return err
		}
		if err := sleep.For(ctx, pollEvery); err != nil {
			return err
		}
	}
	return fmt.Errorf("the daemon did not answer within %s; see %s", startLimit, h.Log())
}

func tryStart(ctx context.Context, h home.Home, onlyAfterCrash bool) (settled bool, err error) {
	lock, err := tryLock(h.StartLock(), syscall.LOCK_EX)
	if errors.Is(err, errLocked) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer lock.Close()

	// A daemon marks its stop before it goes, so this order cannot miss the mark.
	exists, stopped := Alive(h), wasStopped(h)
	switch {
	case stopped && onlyAfterCrash:
		return true, ErrStopped
	case exists:
		return !stopped && answers(ctx, h), nil
	}
	err = bringUp(ctx, h)
	if err != nil && Alive(h) {
		return false, nil // A `drover serve` came first.
	}
	return true, err
}

// spawn runs this binary again as a daemon in a session of its own, so that a
// closed terminal does not end it. With a leash it is an [Ephemeral].
func spawn(ctx context.Context, h home.Home, leash *os.File) (exited <-chan error, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find drover's own binary: %w; run `drover serve` by hand", err)
	}
	log, err := os.OpenFile(h.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, startError("cannot open the daemon's log", err)
	}
	defer log.Close()
	report, reportWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer report.Close()

	keepFilesFromChildren()
	cmd := exec.Command(self, "serve", "--background", "--state", h.Dir, "--config", h.Config)
	cmd.Args[0], cmd.Dir = "drover", "/"
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, log, []*os.File{reportWriter}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if leash != nil {
		cmd.Args, cmd.Stdin = append(cmd.Args, "--ephemeral"), leash
	}
	err = cmd.Start()
	reportWriter.Close()
	if err != nil {
		return nil, fmt.Errorf("cannot start the daemon: %w; run `drover serve` by hand", err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	defer context.AfterFunc(ctx, func() { report.Close() })()
	said, _ := io.ReadAll(report)
	switch {
	case string(said) == readyWord:
		return ended, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	status := <-ended
	if len(said) == 0 {
		return nil, fmt.Errorf("the daemon died while starting (%w); see %s", status, h.Log())
	}
	return nil, errors.New(strings.TrimSpace(string(said)))
}

// keepFilesFromChildren covers the descriptors that this process inherited. A
// daemon that kept a script's lock or pipe open would hang that script for good.
func keepFilesFromChildren() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}

// OpenReport takes over readyFD. The function that it returns tells the command that
// spawned this daemon how the start went. Only its first call counts.
func OpenReport() func(fault error) {
	pipe := os.NewFile(readyFD, "report")
	return func(fault error) {
		word := readyWord
		if fault != nil {
			word = fault.Error()
		}
		_, _ = pipe.WriteString(word) // The command may be gone.
		pipe.Close()
	}
}

// AwaitStart waits until somebody else starts a daemon.
func AwaitStart(ctx context.Context, h home.Home) error {
	for wasStopped(h) {
		if err := sleep.For(ctx, 20*pollEvery); err != nil {
			return err
		}
	}
	return nil
}
