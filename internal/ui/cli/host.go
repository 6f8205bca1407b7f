package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/sys/home"
)

func (a *app) hostCommand() *cobra.Command {
	cmd := parentCommand("host", "See and steer the machines of a fleet", a.hostListCommand(),
		a.hostChange("drain", "Keep new sessions from a host, while its own go on", (*drover.Client).DrainHost),
		a.hostChange("resume", "Let a host take new sessions again", (*drover.Client).ResumeHost),
		a.hostChange("retire", "Give up a host that is away: move its pushed tasks, and close its other sessions", (*drover.Client).RetireHost),
		a.hostImportCommand())
	cmd.Example = "  drover host list\n  drover host drain build-2"
	return cmd
}

func (a *app) hostListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the hosts, with their turns, agents and labels", Example: "  drover host list", Args: cobra.NoArgs,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			hosts, err := client.Hosts(ctx)
			return a.printResult(hosts, err, func(out *stream) { printHosts(out, hosts, time.Now()) })
		}),
	}
}

func (a *app) hostChange(verb, short string, change func(*drover.Client, context.Context, string) (drover.Host, error)) *cobra.Command {
	return &cobra.Command{
		Use: verb + " HOST", Short: short, Example: "  drover host " + verb + " build-2", Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			host, err := change(client, ctx, args[0])
			return a.printResult(host, err, func(out *stream) { out.say("%s", describeHost(host)) })
		}),
	}
}

func describeHost(host drover.Host) string {
	switch open := host.Running + host.Waiting; {
	case host.State == drover.HostRetired:
		return fmt.Sprintf("Host %s is retired. Its tasks that were sent with --repo and --push go on where a host suits, and its other sessions are closed.", host.Name)
	case open == 0:
		return fmt.Sprintf("Host %s is %s, and has no open work.", host.Name, host.State)
	default:
		return fmt.Sprintf("Host %s is %s, and has open work in %s.", host.Name, host.State, words.Count(open, "session"))
	}
}

func printHosts(out *stream, hosts []drover.Host, now time.Time) {
	if len(hosts) == 0 {
		out.say("This daemon is in no fleet; hosts join one with `drover serve --database URL`.")
		return
	}
	rows := []row{heading(out, "HOST", "STATE", "SEEN", "RUNNING", "WAITING", "VERSION", "AGENTS", "LABELS")}
	for _, host := range hosts {
		labels := maps.Clone(host.Labels)
		delete(labels, placement.HostLabel)
		r := row{cells: []string{
			clean(host.Name), out.paint(words.HostTone(host.State), string(host.State)), ago(host.SeenAt, now),
			fmt.Sprintf("%d of %d", host.Running, host.Slots), orDash(host.Waiting > 0, fmt.Sprint(host.Waiting)), clean(host.Version),
			orDash(len(host.Agents) > 0, clean(strings.Join(host.Agents, ", "))), orDash(len(labels) > 0, clean(placement.Words(labels))),
		}}
		if host.State == drover.HostAway && host.Waiting > 0 {
			r.notes = []string{describeWait(out, *placement.AwayWait(host.Name), now)}
		}
		rows = append(rows, r)
	}
	out.table(rows)
}

// fleetFlags are those that serve and import share.
type fleetFlags struct {
	config.Fleet
	labels []string
}

func (f *fleetFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Func("database", "the fleet's PostgreSQL database, as a `URL` (default: $DROVER_DATABASE)", notBlank(&f.Database))
	cmd.Flags().Func("name", "this host's `NAME` in the fleet (default: the machine's)", notBlank(&f.Name))
}

// settle checks the flags, and returns them with the home's settings.
func (f *fleetFlags) settle(h home.Home) (settings config.Fleet, cfg config.Config, err error) {
	cfg, _ = config.NewFile(h.Config).Load() // The daemon reports a bad file.
	// A daemon that a command starts does not read this, so that no machine joins by accident.
	f.Database = cmp.Or(f.Database, os.Getenv(config.DatabaseVariable))
	if f.Labels, err = placement.ParseLabels(f.labels); err == nil {
		settings, err = daemon.FleetSettings(h, cfg.Fleet, f.Fleet)
	}
	if err != nil {
		return settings, cfg, usageError("%w", err)
	}
	return settings, cfg, nil
}

func (a *app) hostImportCommand() *cobra.Command {
	var flags fleetFlags
	cmd := &cobra.Command{
		Use:   "import --database URL",
		Short: "Copy this machine's store into an empty PostgreSQL database",
		Long: `Copy the store and the signing keys into an empty database, as the start of a
fleet. Its sessions become this host's, and trails, receipts and tokens stay
valid. It needs the daemon stopped, and leaves the store's file as it is.`,
		Example: "  drover daemon stop && drover host import --database postgres://drover@db/drover --name build-1",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := localHome(cmd)
			if err != nil {
				return err
			}
			settings, cfg, err := flags.settle(h)
			if err != nil {
				return err
			} else if settings.Database == "" {
				return usageError("there is no database to copy into; add --database URL")
			}
			release, err := keepDaemonsOut(h)
			if err != nil {
				return err
			}
			defer release()
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			copied, err := daemon.Import(ctx, h, cfg, settings)
			return a.printResult(copied, err, func(out *stream) {
				out.say("Copied %s, %s and %s into %s.",
					words.Count(copied.Sessions, "session"), words.Count(copied.Messages, "message"), words.Count(copied.Events, "event"), copied.Database)
				out.say("This machine is now host %s. Start it with `drover serve --database URL`.", copied.Host)
			})
		},
	}
	flags.addTo(cmd)
	return cmd
}

func keepDaemonsOut(h home.Home) (release func(), err error) {
	if release, err = daemon.KeepOut(h); errors.Is(err, daemon.ErrAlreadyRunning) {
		return nil, usageError("a daemon is running in %s; end it with `drover daemon stop` first", h.Dir)
	}
	return release, err
}
