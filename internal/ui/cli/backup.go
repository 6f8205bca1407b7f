package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/ops/backup"
	"github.com/drover-sh/drover/internal/sys/home"
)

func (a *app) backupCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the store and the signing keys to one file, while work goes on",
		Long: `Copy the store and the signing keys to a tar file that only you can read. It needs
no daemon, and holds none up. Saved environments, config.toml and worktrees are
left out. Whoever has the file can read every prompt and sign receipts and tokens.`,
		Example: "  drover backup ~/backups/drover-$(date +%F).tar",
		Args:    cobra.ExactArgs(1),
		RunE: onLocalFile(func(ctx context.Context, h home.Home, path string) error {
			written, err := backup.Write(ctx, h, path, force)
			return a.printResult(written, err, func(out *stream) { out.say("Backed up to %s (%s).", shortPath(path), byteSize(written.Bytes)) })
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup in place, while no daemon runs",
		Long: `Check a file from "drover backup" and put it in place. Work that was open in it may
have run since, so none of it goes on by itself: messages end unknown, reviews
end without a verdict, and schedules are paused.`,
		Example: "  drover daemon stop && drover restore --force drover.tar && drover status",
		Args:    cobra.ExactArgs(1),
		RunE: onLocalFile(func(ctx context.Context, h home.Home, path string) error {
			release, err := keepDaemonsOut(h)
			if err != nil {
				return err
			}
			defer release()
			restored, err := backup.Restore(ctx, h, path, force)
			return a.printResult(restored, err, func(out *stream) {
				out.say("Restored the backup of %s.", restored.CreatedAt.In(time.Local).Format("2006-01-02 15:04"))
				if restored.Replaced != "" {
					out.say("What it replaced is in %s.", shortPath(restored.Replaced))
				}
				out.say("Work that was open then waits for you: see `drover status`.")
				out.say("A token that was revoked since is good again: see `drover token list`.")
			})
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "set an existing store and its keys aside")
	return cmd
}

// onLocalFile is for a command that works on the home's files and on one that it is
// given. A signal lets it clear up.
func onLocalFile(run func(ctx context.Context, h home.Home, path string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		h, err := localHome(cmd)
		if err != nil {
			return err
		}
		if name := daemon.HostOf(h); name != "" {
			return usageError("this is host %s of a fleet, whose records are in PostgreSQL; use that database's own tools, such as pg_dump", name)
		}
		if args[0] == "" || args[0] == "-" {
			return usageError("`%s` needs the name of a file, such as drover.tar", cmd.CommandPath())
		}
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		err = run(ctx, h, path)
		if _, refused := errors.AsType[backup.Refusal](err); refused {
			return usageError("%w", err)
		}
		return err
	}
}

// localHome is [findHome] for a command that cannot act on a daemon elsewhere.
func localHome(cmd *cobra.Command) (home.Home, error) {
	if remoteURL() != "" {
		return home.Home{}, usageError("`%s` works only on the daemon's own machine; run it there, or unset DROVER_URL", cmd.CommandPath())
	}
	return findHome()
}
