package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/sys/home"
)

func (a *app) serviceCommand() *cobra.Command {
	cmd := parentCommand("service", "Have systemd or launchd keep the daemon running",
		a.serviceInstallCommand(), a.serviceUninstallCommand(), &cobra.Command{
			Use: "status", Short: "Say whether the service is installed and runs; this never starts it",
			Example: "  drover service status --json", Args: cobra.NoArgs, RunE: withLocalDaemon(a.showService),
		})
	cmd.Example = "  drover service install\n  drover service status"
	return cmd
}

// withLocalDaemon is [withPassiveClient] for a subcommand that cannot act on a daemon elsewhere.
func withLocalDaemon(action daemonAction) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if _, err := localHome(cmd); err != nil {
			return err
		}
		return withPassiveClient(action)(cmd, args)
	}
}

func thisShell() (manager.Shell, error) {
	self, err := manager.Self()
	return manager.Shell{OS: runtime.GOOS, Getenv: os.Getenv, Program: self}, err
}

func (a *app) serviceInstallCommand() *cobra.Command {
	var onlyPrint bool
	var grace time.Duration
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Start the daemon at boot or login, and again after a crash",
		Long: `Install this binary as a service of your own user, under systemd or launchd. A
running daemon hands its work over, as in "drover daemon restart".

The service gets this shell's PATH and drover's folders, and none of its secrets.
Put those that the daemon itself needs in service.env, next to config.toml.`,
		Example: "  drover service install --print\n  drover service install",
		Args:    cobra.NoArgs,
		RunE: withLocalDaemon(func(ctx context.Context, client *drover.Client, h home.Home) error {
			shell, err := thisShell()
			if err != nil {
				return err
			}
			plan, err := manager.NewPlan(h, shell)
			if err != nil {
				return usageError("%w", err)
			}
			if onlyPrint {
				return a.printPlan(plan)
			}
			if err := a.installService(ctx, client, h, plan, grace); err != nil {
				return err
			}
			return a.showService(ctx, client, h)
		}),
	}
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "only show the file that would be written")
	addGraceFlag(cmd, &grace)
	return cmd
}

func (a *app) printPlan(plan manager.Plan) error {
	return a.print(struct {
		Manager manager.Kind `json:"manager"`
		File    string       `json:"file"`
		Text    string       `json:"text"`
	}{plan.Kind, plan.File, plan.Text}, func(out *stream) { out.write(plan.Text) })
}

func (a *app) installService(ctx context.Context, client *drover.Client, h home.Home, plan manager.Plan, grace time.Duration) error {
	if err := checkRestart(ctx, client, h, grace); err != nil {
		return err
	}
	if _, err := manager.ReadEnv(h); err != nil {
		return usageError("%w", err)
	}
	if err := plan.Install(ctx, h); err != nil {
		return err
	}
	if plan.Kind == manager.Systemd {
		manager.Linger(ctx)
	}
	var stopped bool
	err := a.replaceDaemon(ctx, client, h, grace, func(context.Context) error {
		stopped = true
		return nil
	})
	switch {
	case err == nil:
		return nil
	case !stopped:
		return fmt.Errorf("%w; the service is installed, and takes over at the next `drover daemon restart`", err)
	}
	// No work may be left without a daemon.
	installed, _ := manager.Installed(h)
	if err := installed.Remove(ctx, h); err != nil {
		a.screen.note(clean(err.Error()))
	}
	if err := daemon.Start(ctx, h, false); err != nil {
		return err
	}
	return fmt.Errorf("the service is removed again, and the daemon runs without it: %w", err)
}

func (a *app) serviceUninstallCommand() *cobra.Command {
	var grace time.Duration
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "Remove the service; a running daemon goes on without it",
		Example: "  drover service uninstall",
		Args:    cobra.NoArgs,
		RunE: withLocalDaemon(func(ctx context.Context, client *drover.Client, h home.Home) error {
			if installed, found := findService(h); found {
				if err := a.uninstallService(ctx, client, h, installed, grace); err != nil {
					return err
				}
			}
			return a.showService(ctx, client, h)
		}),
	}
	addGraceFlag(cmd, &grace)
	return cmd
}

// findService also finds one whose home was deleted, and with it the record.
func findService(h home.Home) (manager.Service, bool) {
	if installed, found := manager.Installed(h); found {
		return installed, true
	}
	shell, _ := thisShell() // Its program has no part in where a service is.
	stray, err := manager.Locate(h, shell)
	if err == nil {
		_, err = os.Stat(stray.File)
	}
	return stray, err == nil
}

func (a *app) uninstallService(ctx context.Context, client *drover.Client, h home.Home, installed manager.Service, grace time.Duration) error {
	if err := checkRestart(ctx, client, h, grace); err != nil {
		return err
	}
	remove := func(ctx context.Context) error {
		err := installed.Remove(ctx, h)
		if errors.Is(err, manager.ErrUntold) {
			a.screen.note(clean(fmt.Sprintf("Note that %v.", err)))
			return nil
		}
		return err
	}
	info, err := describeDaemon(ctx, client, h)
	if err != nil {
		return err
	}
	if state, err := installed.State(ctx); !info.Running || err == nil && state.PID != info.PID {
		return remove(ctx)
	}
	return a.replaceDaemon(ctx, client, h, grace, remove)
}
