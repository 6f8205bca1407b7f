// Package helper is the process that confines itself, and then executes a program.
//
// Any binary that imports it acts as the helper when it is started as one. It does so from init and imports
// little, so that it starts before most of the binary's packages do, in half the time.
package helper

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// ControlFD is the helper's end of the socket to the process that serves it from outside.
const ControlFD = 3

// A helper is known by its arguments and its environment together, so that a
// person who types them does not get one.
const helperVariable = "DROVER_SANDBOX_HELPER"

// Args are the arguments with which this binary is the helper.
func Args() []string { return []string{"drover", "confine"} }

// Env is the helper's environment. The program's own comes with the order,
// so that nothing in it acts before the sandbox does.
func Env() []string { return []string{helperVariable + "=1", "GOMAXPROCS=1"} }

func init() {
	switch helps := os.Getenv(helperVariable) != ""; {
	case helps && slices.Equal(os.Args, Args()):
		// Some limits bind one thread only. Executing the program ends all the others.
		runtime.LockOSThread()
		help()
	case helps && slices.Equal(os.Args, socketMakerArgs()):
		makeSockets()
	default:
		return
	}
	syscall.Exit(0) // Under the race detector os.Exit lingers for a second.
}

// help returns only after a probe or a failure.
func help() {
	syscall.CloseOnExec(ControlFD)
	control := os.NewFile(ControlFD, "control")
	var o Order
	// One byte left unread would reset the connection, and pass for a failure.
	if data, err := io.ReadAll(control); err != nil || json.Unmarshal(data, &o) != nil {
		return
	}
	fds, err := confine(o)
	if send(ControlFD, fds...) != nil {
		return
	}
	var failed Failure
	switch {
	case err != nil:
		failed.Cause = err.Error()
	case len(o.Path) == 0:
		return
	default:
		errors.As(syscall.Exec(string(o.Path), pathutil.Convert[string](o.Args), pathutil.Convert[string](o.Env)), &failed.Errno)
	}
	_ = json.NewEncoder(control).Encode(failed)
}
