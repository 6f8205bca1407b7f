package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

func (a *app) addEphemeralFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.ephemeral, "ephemeral", false, "for CI: use a private daemon, deny approvals at once, and leave nothing running or stored")
}

// withEphemeral runs a subcommand on a daemon that ends with it.
func (a *app) withEphemeral(ctx context.Context, caller *drover.Caller, run func(*drover.Client) error) error {
	if remoteURL() != "" {
		return usageError("--ephemeral starts a daemon of its own, and DROVER_URL names another; use one of the two")
	}
	own, _ := home.Find() // A CI job may have no HOME, and needs no settings.
	private, err := daemon.StartEphemeral(ctx, own)
	if err != nil {
		return err
	}
	defer func() {
		if err := private.End(); err != nil {
			a.screen.note(fmt.Sprintf("Not all was removed: %v.", err))
		} else if harmful := private.Harmful(); len(harmful) > 0 {
			a.screen.line(clean(fmt.Sprintf("The checkpoint is kept in %s, so set DROVER_HOME to that folder for `drover diff %s` and `drover undo %[2]s`. "+
				"When you are done, use `drover daemon stop` in the same way, and delete the folder. It expires like any checkpoint.", private.Home.Dir, harmful[0])))
		} else if left, _ := os.ReadDir(private.Home.Dir); len(left) == 1 && !worktree.Missing(private.Home.Kept()) {
			a.screen.line(clean(words.Kept(private.Home.Kept())))
		} else if len(left) > 0 {
			a.screen.note(fmt.Sprintf("A checkout with uncommitted work is kept under %s.", private.Home.Dir))
		}
	}()
	client, err := drover.NewClient(drover.Options{Home: private.Home.Dir, Caller: caller})
	if err != nil {
		return err
	}
	defer client.Close()
	return run(client)
}
