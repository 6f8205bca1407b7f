// Package keeper is the process that starts an agent, and ends it with all that it has started.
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

// The files that a keeper inherits. Its stderr is the agent's too.
const (
	leashFD  = 3 + iota // carries the order and any renewals; its end means "end the agent"
	reportFD            // carries a startReport and then an endReport
	agentStdinFD
	agentStdoutFD
	controlFD // goes to a sandbox's helper, if there is one
	trackerFD // only held open, which keeps the tracker locked
)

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
	for fd := leashFD; fd <= trackerFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	leash := json.NewDecoder(os.NewFile(leashFD, "leash"))
	// A report fails only if the daemon is dead, which the leash tells too.
	reports := json.NewEncoder(os.NewFile(reportFD, "reports"))

	var o Order
	if leash.Decode(&o) != nil || o.Until != 0 && o.Until.Left() <= 0 {
		return
	}
	stop, childExited := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	signal.Notify(childExited, syscall.SIGCHLD)

	var k keeper
	var started StartReport
	err := k.start(o)
	errors.As(err, &started.Errno)
	_ = reports.Encode(started)
	if err != nil {
		_ = reports.Encode(EndReport{})
		return
	}
	go heed(leash, o.Until, func() { stop <- syscall.SIGHUP })

	if k.watch(stop, childExited); o.Finish > 0 && !k.report.Reaped {
		family.Poll(o.Finish, func() bool { return k.reap() || k.report.Reaped })
	}
	k.report.Survivors = !k.family.End(k.alone)
	_ = reports.Encode(k.report)
}

// A keeper reaps and signals on one goroutine, so a child's pid cannot pass to
// a stranger between a look at the process table and a signal.
type keeper struct {
	agent  int
	family family.Family
	report EndReport
}

func (k *keeper) start(o Order) (err error) {
	k.family = family.Family{Keeper: os.Getpid()}
	if !adoptsOrphans {
		k.family.Mark = o.Mark
	}
	if err := becomeKeeper(); err != nil {
		return err
	}
	attr := &syscall.ProcAttr{
		Dir:   string(o.Dir),
		Env:   pathutil.Convert[string](o.Env),
		Files: []uintptr{agentStdinFD, agentStdoutFD, uintptr(syscall.Stderr)},
		Sys:   agentAttributes(),
	}
	if o.Helper != nil {
		attr.Files = append(attr.Files, controlFD)
		o.Helper.Apply(attr.Sys)
		defer syscall.Close(controlFD)
	}
	k.agent, err = syscall.ForkExec(string(o.Path), pathutil.Convert[string](o.Args), attr)
	// The daemon must see EPIPE and EOF as soon as the agent closes its ends.
	_ = syscall.Close(agentStdinFD)
	_ = syscall.Close(agentStdoutFD)
	return err
}

// watch reaps orphans until the agent exits or the keeper is told to stop.
func (k *keeper) watch(stop, childExited <-chan os.Signal) {
	for !k.report.Reaped {
		select {
		case <-stop:
			return
		case <-childExited:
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
