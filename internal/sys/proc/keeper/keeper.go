// Package keeper is the process that starts an agent, and ends it with all that it has started.
// It then takes another command, if the daemon has one.
//
// Any binary that imports it acts as a keeper when it is started as one. It does so from init and imports
// little, so that it starts before most of the binary's packages do, in half the time.
package keeper

import (
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sh/drover/internal/sys/pathutil"
	"github.com/drover-sh/drover/internal/sys/proc/family"
	"github.com/drover-sh/drover/internal/sys/sandbox/helper"
)

// A keeper is known by its arguments and its environment together, so that a
// person who types "drover keeper" does not get one.
const variable = "DROVER_KEEPER"

// Args are the arguments with which this binary is a keeper.
func Args() []string { return []string{"drover", "keeper"} }

// Env is a keeper's environment.
func Env() []string { return []string{variable + "=1", "GOMAXPROCS=1"} }

// An Order tells a keeper what to run. It holds bytes because JSON strings
// would mangle names and values that are not UTF-8.
type Order struct {
	Path, Dir []byte
	Args, Env [][]byte
	Mark      string
	// Helper is set if the program is a sandbox's helper, which then becomes the agent.
	Helper *helper.Entry
	// Until is the end of the lease, if there is one.
	Until Instant
	// Finish is how long the agent may go on once it is to end.
	Finish time.Duration
}

// A StartReport is a keeper's first word.
type StartReport struct {
	Errno syscall.Errno
}

// An EndReport is its last.
type EndReport struct {
	Status    syscall.WaitStatus
	Reaped    bool
	Survivors bool
}

func init() {
	if !slices.Equal(os.Args, Args()) || os.Getenv(variable) == "" {
		return
	}
	// The agent's parent-death signal fires when the thread that started it ends.
	runtime.LockOSThread()
	keep()
	syscall.Exit(0) // Under the race detector os.Exit lingers for a second.
}

func keep() {
	syscall.CloseOnExec(socketFD)
	stop, childExited := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	signal.Notify(childExited, syscall.SIGCHLD)
	for files := receive(); files != nil; files = receive() {
		select {
		case <-stop: // It came while there was nothing to end.
		default:
		}
		k := keeper{files: files, stop: stop, childExited: childExited}
		if !k.serve() {
			return
		}
	}
}

// A keeper reaps and signals on one goroutine, so a child's pid cannot pass to
// a stranger between a look at the process table and a signal.
type keeper struct {
	files             []int
	stop, childExited <-chan os.Signal
	agent             int
	family            family.Family
	report            EndReport
}

// serve runs one command, and reports whether it had a valid order for that.
func (k *keeper) serve() bool {
	_ = syscall.SetNonblock(k.files[leashFile], true) // A read that blocked would delay the only thread that may run.
	leashPipe, reportsPipe := os.NewFile(uintptr(k.files[leashFile]), "leash"), os.NewFile(uintptr(k.files[reportsFile]), "reports")
	defer leashPipe.Close()
	defer reportsPipe.Close()
	// A report fails only if the daemon is dead, which the leash tells too.
	leash, reports := json.NewDecoder(leashPipe), json.NewEncoder(reportsPipe)

	var o Order
	if leash.Decode(&o) != nil || o.Until != 0 && o.Until.Left() <= 0 {
		return false
	}
	passed := k.files[stdinFile:controlFile]
	if o.Helper != nil {
		passed = k.files[stdinFile:holdFile]
	}
	var started StartReport
	err := k.start(o, passed)
	closeAll(passed) // The daemon must see EPIPE and EOF as soon as the agent closes its ends.
	errors.As(err, &started.Errno)
	_ = reports.Encode(started)

	if err == nil {
		released := make(chan struct{})
		go heed(leash, o.Until, sync.OnceFunc(func() { close(released) }))
		if k.watch(released); o.Finish > 0 && !k.report.Reaped {
			family.Poll(o.Finish, func() bool { return k.reap() || k.report.Reaped })
		}
		k.report.Survivors = !k.family.End(k.alone)
	}
	closeAll(k.files[stdinFile+len(passed):])
	_ = reports.Encode(k.report)
	return true
}

func (k *keeper) start(o Order, files []int) (err error) {
	k.family = family.Family{Keeper: os.Getpid()}
	if !adoptsOrphans {
		k.family.Mark = o.Mark
	}
	if err := becomeKeeper(); err != nil {
		return err
	}
	attr := &syscall.ProcAttr{Dir: string(o.Dir), Env: pathutil.Convert[string](o.Env), Sys: agentAttributes()}
	for _, fd := range files {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	if o.Helper != nil {
		o.Helper.Apply(attr.Sys)
	}
	k.agent, err = syscall.ForkExec(string(o.Path), pathutil.Convert[string](o.Args), attr)
	return err
}

// watch reaps orphans until the agent exits or the keeper is told to stop.
func (k *keeper) watch(released <-chan struct{}) {
	for !k.report.Reaped {
		select {
		case <-released:
			return
		case <-k.stop:
			return
		case <-k.childExited:
			k.reap()
		}
	}
}

// reap collects every child that has exited, and reports whether none is left.
func (k *keeper) reap() (childless bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
		if pid == k.agent && !k.report.Reaped {
			k.report.Status, k.report.Reaped = status, true
		}
	}
}

// alone reports whether every descendant is gone. For a subreaper, having no
// children proves it.
func (k *keeper) alone() bool {
	return k.reap() && (adoptsOrphans || k.family.Extinct())
}
