package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/home"
)

// A daemonAction acts on the daemon, which is then described.
type daemonAction func(ctx context.Context, client *drover.Client, h home.Home) error

func (a *app) daemonCommand() *cobra.Command {
	cmd := parentCommand("daemon", "See, start, stop or restart the daemon",
		a.daemonSubcommand("status", "Say whether the daemon runs; this never starts it"),
		a.daemonSubcommand("start", "Start the daemon, unless it runs", startDaemon),
		a.daemonSubcommand("stop", "End the daemon and its agents; open work is kept for the next start", stopDaemon),
		a.daemonSubcommand("restart", "Replace the daemon with this binary, and carry its work on", stopDaemon, startDaemon),
	)
	cmd.Example = "  drover daemon status --json\n  drover daemon restart"
	return cmd
}

func (a *app) daemonSubcommand(use, short string, actions ...daemonAction) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  drover daemon " + use, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, h, err := passiveClient()
			if err != nil {
				return err
			}
			defer client.Close()
			for _, action := range actions {
				if err := action(cmd.Context(), client, h); err != nil {
					return err
				}
			}
			info, err := describeDaemon(cmd.Context(), client, h)
			if err != nil {
				return err
			}
			return a.print(info, func(out *stream) { out.say("The daemon is %s.", daemonWords(info)) })
		},
	}
}

func describeDaemon(ctx context.Context, client *drover.Client, h home.Home) (drover.Daemon, error) {
	info, err := client.Daemon(ctx)
	if errors.Is(err, drover.ErrNoDaemon) {
		return drover.Daemon{Socket: h.Socket()}, nil
	}
	return info, err
}

func daemonWords(info drover.Daemon) string {
	if !info.Running {
		return "not running"
	}
	return fmt.Sprintf("running (pid %d, version %s, socket %s)", info.PID, info.Version, shortPath(info.Socket))
}

func startDaemon(ctx context.Context, _ *drover.Client, h home.Home) error {
	return daemon.Start(ctx, h, false)
}

func stopDaemon(ctx context.Context, client *drover.Client, h home.Home) error {
	return daemon.Stop(ctx, h, func() error {
		_, err := client.StopDaemon(ctx)
		if errors.Is(err, drover.ErrNoDaemon) {
			return nil
		}
		return err
	})
}
