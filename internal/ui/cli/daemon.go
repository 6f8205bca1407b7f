package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/home"
)

// A daemonAction acts on the daemon, which is then described.
type daemonAction func(ctx context.Context, client *drover.Client, h home.Home) error

func (a *app) daemonCommand() *cobra.Command {
	cmd := parentCommand("daemon", "See, start, stop or restart the daemon",
		a.daemonSubcommand("status", "Say whether the daemon runs; this never starts it", onlyLook),
		a.daemonSubcommand("start", "Start the daemon, unless it runs", startDaemon),
		a.daemonSubcommand("stop", "End the daemon and its agents; open work is kept for the next start", stopDaemon),
		a.restartCommand(),
	)
	cmd.Example = "  drover daemon status --json\n  drover daemon restart"
	return cmd
}

func (a *app) daemonSubcommand(use, short string, action daemonAction) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  drover daemon " + use, Args: cobra.NoArgs,
		RunE: withPassiveClient(func(ctx context.Context, client *drover.Client, h home.Home) error {
			if err := action(ctx, client, h); err != nil {
				return err
			}
			if use == "stop" && remoteURL() != "" {
				return a.print(drover.Daemon{}, func(out *stream) { out.say("The daemon is stopping.") })
			}
			info, err := describeDaemon(ctx, client, h)
			return a.printResult(info, err, func(out *stream) {
				out.say("The daemon is %s.", daemonWords(info))
				if info.ListenError != "" {
					out.say("Its API on TCP is not as configured: %s.", info.ListenError)
				}
			})
		}),
	}
}

func describeDaemon(ctx context.Context, client *drover.Client, h home.Home) (drover.Daemon, error) {
	info, err := client.Daemon(ctx)
	// Silence on the network does not prove that a daemon is not running.
	if errors.Is(err, drover.ErrNoDaemon) && remoteURL() == "" {
		return drover.Daemon{Socket: h.Socket()}, nil
	}
	return info, err
}

func daemonWords(info drover.Daemon) string {
	if !info.Running {
		return "not running"
	}
	where := "socket " + shortPath(info.Socket)
	if info.URL != "" {
		where += ", " + info.URL
	}
	if info.Host != "" {
		where = "host " + info.Host + ", " + where
	}
	return fmt.Sprintf("running (pid %d, version %s, %s)", info.PID, info.Version, where)
}

func onlyLook(context.Context, *drover.Client, home.Home) error { return nil }

func startDaemon(ctx context.Context, _ *drover.Client, h home.Home) error {
	if remoteURL() != "" {
		return errOnlyLocal()
	}
	return daemon.Start(ctx, h, false)
}

func errOnlyLocal() error {
	return usageError("the daemon at DROVER_URL can only be started on its own machine; run this there, or unset DROVER_URL")
}

func stopDaemon(ctx context.Context, client *drover.Client, h home.Home) error {
	if remoteURL() != "" {
		_, err := client.StopDaemon(ctx, 0)
		return err
	}
	return daemon.Stop(ctx, h, askToStop(ctx, client, 0))
}

func (a *app) restartCommand() *cobra.Command {
	var grace time.Duration
	restart := func(ctx context.Context, client *drover.Client, h home.Home) error {
		if remoteURL() != "" {
			return errOnlyLocal()
		}
		if self, err := os.Executable(); err == nil {
			if installed, managed := manager.Installed(h); managed && !installed.Runs(self) {
				return usageError("the service runs %s, and not this binary; use `drover service install` to have it run this one", installed.Program)
			}
		}
		if err := checkRestart(ctx, client, h, grace); err != nil {
			return err
		}
		return a.replaceDaemon(ctx, client, h, grace, nil)
	}
	cmd := a.daemonSubcommand("restart", "Replace the daemon with this binary, and carry its work on", restart)
	cmd.Long = `Replace the daemon with this binary: the way to upgrade. Running tool calls finish
first, while new ones wait. The store is backed up before any migration, and the
turns that were running carry on without spending a continue.`
	addGraceFlag(cmd, &grace)
	return cmd
}

func addGraceFlag(cmd *cobra.Command, grace *time.Duration) {
	cmd.Flags().DurationVar(grace, "grace", 10*time.Minute, "how long running tool calls may take to finish")
}

func checkRestart(ctx context.Context, client *drover.Client, h home.Home, grace time.Duration) error {
	if grace < 0 || grace > 24*time.Hour {
		return usageError("--grace %s is out of range; use 0s to 24h", grace)
	}
	if name := daemon.HostOf(h); name != "" && daemon.Alive(h) && !daemon.ComesBackAsHost(h) {
		return usageError("host %s was given its database by `drover serve`, and would not come back; restart it as it was started, or set [fleet] in %s", name, h.Config)
	}
	if name := os.Getenv("DROVER_SESSION"); name != "" {
		if session, err := client.Session(ctx, name); err == nil && session.State == drover.SessionRunning {
			return usageError("this command runs under the daemon's own session %s, and would end with it; restart from outside", name)
		}
	}
	return nil
}

var errCalledOff = errors.New("the restart is called off, and the daemon goes on as before")

// replaceDaemon is [daemon.Restart] for a person, who may call it off.
func (a *app) replaceDaemon(ctx context.Context, client *drover.Client, h home.Home, grace time.Duration, between func(context.Context) error) error {
	signalled, stopListening := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stopListening()
	notice := time.AfterFunc(2*time.Second, func() {
		a.screen.note(fmt.Sprintf("Waiting up to %s for running tool calls to finish; Ctrl-C calls the restart off.", words.Span(grace)))
	})
	drain := func() error {
		defer notice.Stop()
		return askToStop(signalled, client, grace)()
	}
	err := daemon.Restart(signalled, h, drain, askToStop(ctx, client, 0), between)
	if errors.Is(err, context.Canceled) {
		return errCalledOff
	}
	return err
}

func askToStop(ctx context.Context, client *drover.Client, grace time.Duration) func() error {
	return func() error {
		_, err := client.StopDaemon(ctx, grace)
		if errors.Is(err, drover.ErrNoDaemon) {
			return nil
		}
		return err
	}
}
