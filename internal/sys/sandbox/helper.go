package sandbox

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/text"
)

// ControlFD is the helper's end of the socket to its [Launch].
const ControlFD = 3

// A helper is known by its arguments and its environment together, so that a
// person who types them does not get one.
const helperVariable = "DROVER_SANDBOX_HELPER"

// HelperArgs are the arguments with which this binary is the helper.
func HelperArgs() []string { return []string{"drover", "confine"} }

// HelperEnv is the helper's environment. The program's own comes with the order,
// so that nothing in it acts before the sandbox does.
func HelperEnv() []string { return []string{helperVariable + "=1", "GOMAXPROCS=1"} }

// canHelp guards against running a binary that would not act as the helper.
var canHelp atomic.Bool

// Main must come first in main and in TestMain. It returns at once, unless this
// process was started as a part of a sandbox: then it never returns.
func Main() {
	switch helps := os.Getenv(helperVariable) != ""; {
	case helps && slices.Equal(os.Args, HelperArgs()):
		// Some limits bind one thread only. Executing the program ends all the others.
		runtime.LockOSThread()
		help()
	case helps && slices.Equal(os.Args, socketMakerArgs()):
		makeSockets()
	default:
		canHelp.Store(true)
		return
	}
	syscall.Exit(0) // Under the race detector os.Exit lingers for a second.
}

// help returns only after a probe or a failure.
func help() {
	syscall.CloseOnExec(ControlFD)
	control := os.NewFile(ControlFD, "control")
	var o order
	// One byte left unread would reset the connection, and pass for a failure.
	if data, err := io.ReadAll(control); err != nil || json.Unmarshal(data, &o) != nil {
		return
	}
	fds, err := confine(o)
	if send(ControlFD, fds...) != nil {
		return
	}
	var failed failure
	switch {
	case err != nil:
		failed.Cause = err.Error()
	case len(o.Path) == 0:
		return
	default:
		errors.As(syscall.Exec(string(o.Path), text.Convert[string](o.Args), text.Convert[string](o.Env)), &failed.Errno)
	}
	_ = json.NewEncoder(control).Encode(failed)
}
