package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/sandbox"
)

// The exit codes of a shell, for a command that did not run or that a signal ended.
const (
	exitNotRunnable = 126
	exitNotFound    = 127
	exitBySignal    = 128
)

func addSandboxFlag(cmd *cobra.Command, into *drover.Sandbox) {
	cmd.Flags().Func("sandbox", "confine it by `MECHANISM`: auto, namespaces, landlock, seatbelt or none (default: the config's)", func(value string) error {
		if *into = drover.Sandbox(value); value == "" || problem.WithMechanism(*into) != nil {
			return errors.New("it is auto, namespaces, landlock, seatbelt or none")
		}
		return nil
	})
	var names []string
	for _, mechanism := range config.Mechanisms() {
		names = append(names, string(mechanism))
	}
	completeFlag(cmd, "sandbox", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

func (a *app) sandboxCommand() *cobra.Command {
	var dir, agent string
	var asked drover.Sandbox
	cmd := &cobra.Command{
		Use:   "sandbox [-- COMMAND...]",
		Short: "Say how an agent is confined here, or run a command so",
		Long: `Say what an agent may write, read and reach when it works in a folder. With a
command, run that in the same sandbox, to find out what a task would need. The
daemon is not started.

Exits 2 if no sandbox works here, and otherwise as the command does.`,
		Example: "  drover sandbox\n  drover sandbox -- make test",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return usageError("put -- before the command, as in `drover sandbox -- make test`")
			}
			box, describe, err := sandboxHere(dir, agent, asked, len(args) > 0)
			if err != nil {
				return usageError("%v", err)
			}
			if len(args) > 0 { // The command is its own probe, unless that fails.
				if confined, err := describe(box.Untried()); err == nil {
					if err := a.runConfined(confined, args); !errors.Is(err, sandbox.ErrFailed) {
						return err
					}
				}
			}
			confined, err := describe(box)
			if err != nil {
				return usageError("%v", err)
			} else if len(args) > 0 {
				return a.runConfined(confined, args)
			}
			summary := confined.Summary()
			return a.print(summary, func(out *stream) { printSandbox(out, summary) })
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVarP(&dir, "dir", "C", "", "the `DIR` that it works in (default: the current one)")
	cmd.Flags().StringVarP(&agent, "agent", "a", "", "the `AGENT` (default: default_agent, or the first found)")
	addSandboxFlag(cmd, &asked)
	completeFlag(cmd, "agent", completeAgents)
	completeFlag(cmd, "dir", cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs))
	return cmd
}

// sandboxHere returns a way to confine an agent in a folder. That changes something on disk only for a command that is to run.
func sandboxHere(dir, agent string, asked drover.Sandbox, toRun bool) (box confine.Sandbox, describe func(confine.Sandbox) (confine.Confined, error), err error) {
	h, cfg, err := loadConfig()
	if err == nil {
		dir, err = absoluteDir(cmp.Or(dir, "."))
	}
	if err != nil {
		return box, nil, err
	}
	dir = home.Resolve(dir)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return box, nil, fmt.Errorf("there is no folder %s; check -C", dir)
	}
	plan, err := launch.Adapters(launch.RealAdapter).Sketch(cfg, cmp.Or(agent, launch.DefaultAgent(cfg, dir, os.Environ())), dir, os.Environ())
	if err != nil {
		return box, nil, err
	}
	return confine.New(h, cfg, asked), func(box confine.Sandbox) (confine.Confined, error) {
		if toRun {
			return box.Agent(plan.Process, confine.Place{Dir: dir}, plan.Footprint(), plan.Agent)
		}
		return box.Describe(plan.Process, confine.Place{Dir: dir}, plan.Footprint(), plan.Agent)
	}, nil
}

// runConfined gives the command this terminal, so it runs under no keeper.
func (a *app) runConfined(confined confine.Confined, args []string) error {
	spec := confined.Spec
	spec.Command = args
	path, err := spec.Resolve()
	if errors.Is(err, proc.ErrNotFound) {
		return withExitCode(err, exitNotFound)
	} else if err != nil {
		return withExitCode(err, exitNotRunnable)
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	cmd := &exec.Cmd{Path: path, Args: args, Dir: spec.Dir, Env: spec.Environ(), Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if spec.Sandbox == nil {
		err = cmd.Start()
	} else {
		confined.OnRefusal(a.screen.note)
		var started *sandbox.Launch
		if started, err = sandbox.Prepare(spec.Sandbox, sandbox.Command{Path: path, Dir: spec.Dir, Args: args, Env: cmd.Env}); err == nil {
			defer started.Close()
			err = started.Start(cmd)
		}
	}
	if errors.Is(err, sandbox.ErrFailed) {
		return usageError("%w", err)
	} else if err != nil {
		return withExitCode(fmt.Errorf("cannot run %s: %w", path, err), exitNotRunnable)
	}
	go func() {
		for received := range signals {
			// The terminal sends the others to the command too.
			if received == syscall.SIGTERM || received == syscall.SIGHUP {
				_ = cmd.Process.Signal(received)
			}
		}
	}()
	if cmd.Wait() == nil {
		return nil
	} else if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return exitWith(exitBySignal + int(status.Signal()))
	}
	return exitWith(cmd.ProcessState.ExitCode())
}

func printSandbox(out *stream, summary confine.Summary) {
	var rows []row
	add := func(name string, items []string, show func(string) string) {
		for _, item := range items {
			rows, name = append(rows, row{cells: []string{out.paint(quiet, name), clean(show(item))}}), ""
		}
	}
	network := strings.Join(summary.Network, ", ")
	if network == "*" {
		network = "open"
	}
	add("mechanism", []string{string(summary.Mechanism)}, strings.TrimSpace)
	add("writes", summary.Write, shortPath)
	add("except", summary.ReadOnly, shortPath)
	add("hidden", summary.Hidden, shortPath)
	add("withheld", summary.Withheld, strings.TrimSpace)
	add("network", []string{network}, strings.TrimSpace)
	add("can still", summary.Gaps, strings.TrimSpace)
	out.table(rows)
}
