package awake

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// answerLimit is for an inhibitor that waits on a password which nobody types.
const answerLimit = 30 * time.Second

// An inhibitor is a way to keep the machine from sleeping.
type inhibitor interface {
	// check says, at next to no cost, why hold cannot work.
	check() error
	// hold returns once the machine is held, which lasts until release or until lost is closed.
	hold(ctx context.Context) (release func(), lost <-chan struct{}, err error)
}

// A program is the system's own inhibitor. It runs under a keeper, and so dies
// with the daemon.
type program struct{ proc.Spec }

func systemProgram(env []string, tracker *proc.Tracker) program {
	command := []string{"systemd-inhibit", "--what=sleep", "--mode=block", "--who=drover", "--why=Agents have open work"}
	if runtime.GOOS == "darwin" {
		command = []string{"caffeinate", "-i"}
	}
	// Both hold on for as long as this runs. Its one line shows that they have begun.
	command = append(command, "/bin/sh", "-c", "echo; read never")
	return program{proc.Spec{Command: command, Dir: "/", Env: env, Tracker: tracker}}
}

func (p program) check() error {
	_, err := p.Resolve()
	return err
}

func (p program) hold(ctx context.Context) (release func(), lost <-chan struct{}, err error) {
	process, err := proc.Start(p.Spec)
	if err != nil {
		return nil, nil, err
	}
	began, ended := make(chan struct{}), make(chan struct{})
	go func() {
		if n, _ := process.Stdout.Read(make([]byte, 1)); n > 0 {
			close(began)
		}
		process.Wait()
		close(ended)
	}()
	select {
	case <-began:
		return process.Close, ended, nil
	case <-ended:
		err = fmt.Errorf("%s ended with %s", p.Command[0], process.Wait())
	case <-time.After(answerLimit):
		err = fmt.Errorf("%s did not answer within %s", p.Command[0], answerLimit)
	case <-ctx.Done():
		err = ctx.Err()
	}
	process.Close()
	return nil, nil, err
}
