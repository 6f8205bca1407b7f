package cli

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/sys/home"
)

func (a *app) serveCommand() *cobra.Command {
	// A command or a service that starts the daemon names the home, which a relative
	// DROVER_HOME would not do from another folder.
	var background, ephemeral, managed bool
	var h home.Home
	var tcp config.TCP
	var fleet fleetFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon in the foreground",
		Long: `Run the daemon in the foreground, with its log on stderr, as a container wants
it. Other commands start one in the background when there is none. SIGTERM
or Ctrl-C ends the agents and keeps their work for the next start.

With --listen the API is on TCP too, where every request needs a token from
"drover token create". With --database the daemon is one host of a fleet, which
keeps its records in PostgreSQL. The flags outrank the keys under [api] and
[fleet] in config.toml.`,
		Example: "  drover serve\n  drover serve --listen 0.0.0.0:7420 --tls-cert cert.pem --tls-key key.pem\n" +
			"  drover serve --database postgres://drover@db/drover --name build-1 --label os=linux",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			log := slog.New(slog.NewTextHandler(a.screen.w, nil))
			if managed || background && !ephemeral {
				log = slog.New(slog.NewTextHandler(daemon.OpenLog(h), nil))
			}
			if managed {
				return daemon.ServeManaged(ctx, daemon.Options{Home: h, Log: log, Ready: func(drover.Daemon) {}})
			}
			if background {
				report := daemon.OpenReport()
				opts := daemon.Options{Home: h, Log: log, Ready: func(drover.Daemon) { report(nil) }}
				if ephemeral {
					err = daemon.ServeEphemeral(ctx, opts, a.stdin)
				} else {
					err = daemon.Serve(ctx, opts)
				}
				if err != nil {
					report(err)
				}
				return err
			}
			if h, err = findHome(); err != nil {
				return err
			}
			if err := daemon.CheckFlags(h, tcp); err != nil {
				return usageError("%w", err)
			}
			if _, _, err := fleet.settle(h); err != nil {
				return err
			}
			return daemon.Serve(ctx, daemon.Options{Home: h, Log: log, TCP: tcp, Fleet: fleet.Fleet, Ready: func(info drover.Daemon) {
				_ = a.print(info, func(*stream) {}) // A closed stdout is no reason to stop serving.
			}})
		},
	}
	cmd.Flags().StringVar(&tcp.Listen, "listen", "", "serve the API on `ADDR` too, such as 127.0.0.1:7420")
	cmd.Flags().StringVar(&tcp.TLSCert, "tls-cert", "", "the certificate chain, as a PEM `FILE`")
	cmd.Flags().StringVar(&tcp.TLSKey, "tls-key", "", "the certificate's key, as a PEM `FILE`")
	cmd.Flags().BoolVar(&tcp.AllowPlainHTTP, "allow-plain-http", false, "serve beyond loopback without TLS, as behind a proxy that adds it")
	fleet.addTo(cmd)
	cmd.Flags().StringArrayVar(&fleet.labels, "label", nil, "a `KEY=VALUE` of this host that sessions can ask for (repeatable)")
	cmd.Flags().DurationVar(&fleet.Lease, "lease", 0, "how long the fleet waits for a sign of life from this host (default 30s)")
	cmd.Flags().BoolVar(&background, "background", false, "")
	cmd.Flags().BoolVar(&ephemeral, "ephemeral", false, "")
	cmd.Flags().BoolVar(&managed, "managed", false, "")
	cmd.Flags().StringVar(&h.Dir, "state", "", "")
	cmd.Flags().StringVar(&h.Config, "config", "", "")
	for _, name := range []string{"background", "ephemeral", "managed", "state", "config"} {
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
