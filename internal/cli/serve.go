package cli

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/home"
)

func (a *app) serveCommand() *cobra.Command {
	// A command that starts the daemon names the home, which a relative
	// DROVER_HOME would not do from another folder.
	var background bool
	var h home.Home
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon in the foreground, with its log on stderr, as a service manager
wants it. Other commands start one in the background when there is none. SIGTERM
or Ctrl-C ends the agents and keeps their work for the next start.`,
		Example: "  drover serve",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			log := slog.New(slog.NewTextHandler(a.screen.w, nil))
			if background {
				report := daemon.OpenReport()
				if err = daemon.Serve(ctx, daemon.Options{Home: h, Log: log, Ready: func(drover.Daemon) { report.Ready() }}); err != nil {
					report.Failed(err)
				}
				return err
			}
			if h, err = findHome(); err != nil {
				return err
			}
			return daemon.Serve(ctx, daemon.Options{Home: h, Log: log, Ready: func(info drover.Daemon) {
				_ = a.print(info, func(*stream) {}) // A closed stdout is no reason to stop serving.
			}})
		},
	}
	cmd.Flags().BoolVar(&background, "background", false, "")
	cmd.Flags().StringVar(&h.Dir, "state", "", "")
	cmd.Flags().StringVar(&h.Config, "config", "", "")
	for _, name := range []string{"background", "state", "config"} {
		cmd.Flags().Lookup(name).Hidden = true
	}
	return cmd
}

func (a *app) scriptedAgentCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "scripted-agent",
		Short:              "Be the ACP agent of the demo and the tests",
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			return scripted.Serve(cmd.Context(), a.stdin, a.stdout.w, args)
		},
	}
}
