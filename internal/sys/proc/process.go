package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc/family"
	"github.com/drover-sh/drover/internal/sys/proc/keeper"
	"github.com/drover-sh/drover/internal/sys/sandbox"
	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
)

// A Process is a running agent and everything that it starts. Its methods may
// be called from any goroutine.
type Process struct {
	// Stdin is closed for the caller once the agent is gone.
	Stdin io.WriteCloser
	// Stdout can be read to its end after [Process.Wait] has returned, too.
	Stdout io.Reader

	keeper         *keeperProcess
	mark           string
	strike         func() // takes the keeper off its tracker's roll
	leash, reports *os.File
	stdout, stderr *output
	// launch is nil unless the agent is confined.
	launch *sandbox.Launch

	// reusable lets the keeper serve other commands afterwards.
	reusable bool
	// ending is spent by End, or else by the command's own end. Whichever comes first decides about the keeper.
	ending sync.Once
	done   chan struct{}
	exit   Exit // set before done closes
}

// Start runs the command under a keeper. If the spec is at fault, the error
// wraps [ErrNoFolder], [ErrNotFound] or [ErrNotRunnable]. After an error no
// process is left.
func Start(spec Spec) (*Process, error) {
	path, err := spec.Resolve()
	if err != nil {
		return nil, err
	}
	dir, err := spec.folder()
	if err != nil {
		return nil, err
	}
	mark := spec.Tracker.newMark()
	command := sandbox.Command{Path: path, Dir: dir, Args: spec.Command, Env: lastOfEach(append(slices.Clip(spec.Env), family.MarkVariable+"="+mark))}
	o, launch, err := orderFor(command, spec.Sandbox)
	if err != nil {
		return nil, err
	}
	p, err := startKeeper(spec, mark, launch)
	if o.Mark, o.Finish = mark, spec.Finish; err != nil {
		launch.Close()
		return nil, fmt.Errorf("start the agent's keeper: %w", err)
	}
	strike := spec.Tracker.enrol(p.keeper.Process.Pid, ward{session: spec.Getenv(sessionVariable), mark: p.mark})
	release, refusal := spec.Tracker.give(p.leash, o)
	p.strike = func() {
		release()
		strike()
	}
	if refusal != nil {
		p.End()
	}
	var started keeper.StartReport
	reports := json.NewDecoder(p.reports)
	err = reports.Decode(&started)
	var unconfined error
	if err == nil && launch != nil {
		if started.Errno != 0 {
			unconfined = fmt.Errorf("%w: %w", sandbox.ErrFailed, started.Errno)
		} else if unconfined = launch.Await(); !errors.Is(unconfined, sandbox.ErrFailed) {
			started.Errno, _ = errors.AsType[syscall.Errno](unconfined)
			unconfined = nil
		}
	}
	go p.supervise(reports)
	if err == nil && unconfined == nil && started.Errno == 0 {
		return p, nil
	}

	p.Close()
	exit := p.Wait()
	switch {
	case refusal != nil:
		return nil, refusal
	case err != nil:
		return nil, fmt.Errorf("start the agent: %s", exit)
	case unconfined != nil:
		return nil, unconfined
	}
	return nil, spec.explain(path, started.Errno)
}

// orderFor has the keeper start a command itself, or else the helper that confines it.
func orderFor(command sandbox.Command, profile *sandbox.Profile) (o keeper.Order, launch *sandbox.Launch, err error) {
	if profile != nil {
		self, err := helperProgram()
		if err != nil {
			return o, nil, err
		}
		if launch, err = sandbox.Prepare(profile, command); err != nil {
			return o, nil, err
		}
		o.Helper, command = &launch.Entry, sandbox.Command{Path: self, Dir: "/", Args: helper.Args(), Env: helper.Env()}
	}
	o.Path, o.Dir = []byte(command.Path), []byte(command.Dir)
	o.Args, o.Env = pathutil.Convert[[]byte](command.Args), pathutil.Convert[[]byte](command.Env)
	return o, launch, nil
}

func startKeeper(spec Spec, mark string, launch *sandbox.Launch) (_ *Process, err error) {
	var pipes plumbing
	defer func() {
		closeAll(pipes.theirs)
		if err != nil {
			closeAll(pipes.ours)
		}
	}()
	leash, theirLeash := pipes.toKeeper()
	reports, theirReports := pipes.fromKeeper()
	stdin, theirStdin := pipes.toKeeper()
	stdout, theirStdout := pipes.fromKeeper()
	stderr, theirStderr := pipes.fromKeeper()
	if pipes.err != nil {
		return nil, pipes.err
	}

	files := keeper.Files{Leash: theirLeash, Reports: theirReports, Stdin: theirStdin, Stdout: theirStdout, Stderr: theirStderr, Hold: spec.Hold}
	if launch != nil {
		files.Control = launch.Control
	}
	k, err := spec.Tracker.keeperFor(files)
	if err != nil {
		return nil, err
	}
	p := &Process{
		Stdin:    stdin,
		keeper:   k,
		reusable: spec.Tracker == nil,
		mark:     mark,
		launch:   launch,
		leash:    leash,
		reports:  reports,
		stdout:   &output{pipe: stdout},
		stderr:   &output{pipe: stderr},
		done:     make(chan struct{}),
	}
	p.Stdout = p.stdout
	return p, nil
}

// End sends SIGTERM to the agent and its descendants, and after a short grace
// SIGKILL. It does not wait for them.
func (p *Process) End() {
	p.ending.Do(func() {
		_ = p.leash.Close()
		_ = p.keeper.Process.Signal(syscall.SIGCONT) // A stopped keeper would not notice.
		go func() {
			select {
			case <-p.done:
			case <-time.After(family.Grace + 2*family.Patience):
				_ = p.keeper.Process.Kill() // supervise takes over its work.
			}
		}()
	})
}

// Close is [Process.End] for a caller that will not read Stdout to its end.
func (p *Process) Close() {
	p.End()
	_ = p.stdout.pipe.Close()
}

// Dial connects to a TCP address on the agent's loopback, which in a sandbox may not be the daemon's.
func (p *Process) Dial(ctx context.Context, address string) (net.Conn, error) {
	return p.launch.Dial(ctx, address)
}

// Wait returns once the agent and all its descendants are gone.
func (p *Process) Wait() Exit {
	<-p.done
	return p.exit
}

func (p *Process) supervise(reports *json.Decoder) {
	stderr := make(chan string)
	go func() {
		var last tail
		_, _ = io.CopyBuffer(&last, p.stderr, make([]byte, tailBytes))
		_ = p.stderr.pipe.Close()
		stderr <- string(last)
	}()

	p.exit = p.awaitKeeper(reports)
	p.stdout.finish()
	p.stderr.finish()
	p.exit.Stderr = <-stderr
	closeAll([]io.Closer{p.Stdin, p.leash, p.reports})
	p.launch.Close()
	close(p.done)
}

func (p *Process) awaitKeeper(reports *json.Decoder) Exit {
	var report keeper.EndReport
	lost := reports.Decode(&report) != nil
	if lost {
		// This comes before Wait, which frees the id of the keeper's session.
		report.Survivors = !(&family.Family{Keeper: p.keeper.Process.Pid, Mark: p.mark}).Sweep()
	}
	p.strike()
	var undisturbed bool
	p.ending.Do(func() { undisturbed = true })
	if p.reusable && undisturbed && !lost && !report.Survivors {
		spares.add(p.keeper)
	} else {
		p.keeper.end()
	}

	exit := Exit{Code: -1}
	if report.Reaped {
		exit = exitOf(report.Status)
	} else if lost && p.keeper.ProcessState != nil {
		exit = exitOf(p.keeper.ProcessState.Sys().(syscall.WaitStatus))
	}
	exit.KeeperLost, exit.Survivors = lost, report.Survivors
	return exit
}

// plumbing makes the pipes between the daemon and a keeper, and keeps any error.
type plumbing struct {
	ours, theirs []io.Closer
	err          error
}

func (p *plumbing) toKeeper() (ours, theirs *os.File) {
	r, w, err := os.Pipe()
	return p.add(w, r, err)
}

func (p *plumbing) fromKeeper() (ours, theirs *os.File) {
	return p.add(os.Pipe())
}

func (p *plumbing) add(ours, theirs *os.File, err error) (_, _ *os.File) {
	if err != nil {
		p.err = err
		return nil, nil
	}
	p.ours, p.theirs = append(p.ours, ours), append(p.theirs, theirs)
	return ours, theirs
}

func closeAll(files []io.Closer) {
	for _, f := range files {
		_ = f.Close()
	}
}
