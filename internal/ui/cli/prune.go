package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func (a *app) pruneCommand() *cobra.Command {
	var request drover.PruneRequest
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove old closed sessions and finished reviews for good",
		Long: `Remove old closed sessions, with their messages, logs and audit trails, and old
finished reviews. With --idle, old idle sessions are closed and removed too. Open
work stays, and so do worktrees that hold work, branches, and whatever a schedule,
a review or --after still needs.

A removed session's name is free again, and so are its messages' ids: sending one
of those again runs it again.`,
		Example: "  drover prune --idle --dry-run\n  drover prune --older-than 90d",
		Args:    cobra.NoArgs,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			report, err := client.Prune(ctx, request)
			return a.printResult(report, err, func(out *stream) { printPruning(out, report) })
		}),
	}
	cmd.Flags().StringVar(&request.OlderThan, "older-than", "30d", "only what has been quiet for this `DURATION`")
	cmd.Flags().BoolVar(&request.Idle, "idle", false, "close and remove old idle sessions too")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "list what would be removed, and change nothing")
	return cmd
}

func printPruning(out *stream, report drover.PruneReport) {
	verb := "Removed"
	if report.DryRun {
		verb = "Would remove"
		for _, name := range report.Sessions {
			out.say("session %s", name)
		}
		for _, id := range report.Reviews {
			out.say("review %s", id)
		}
	}
	out.say("%s %s and %s from before %s.", verb, words.Count(len(report.Sessions), "session"), words.Count(len(report.Reviews), "review"),
		report.Before.In(time.Local).Format("2006-01-02 15:04"))
	if len(report.Clones) > 0 {
		out.say("%s %s that nothing uses.", verb, words.Count(len(report.Clones), "clone"))
	}
	if report.BytesAfter < report.BytesBefore {
		out.say("The store went from %s to %s.", byteSize(report.BytesBefore), byteSize(report.BytesAfter))
	}
	for _, kept := range report.Kept {
		out.say("Kept %s: %s.", cmp.Or(kept.Session, "review "+string(kept.Review)), kept.Reason)
	}
	for _, dir := range report.KeptFiles {
		out.say("%s", words.Kept(dir))
	}
	if report.Idle > 0 {
		out.say("Kept %s that nobody closed; --idle removes those too.", words.Count(report.Idle, "idle session"))
	}
	if report.Warning != "" {
		out.say("%s", report.Warning)
	}
}

func byteSize(n int64) string {
	switch {
	case n < 1e6:
		return fmt.Sprintf("%d kB", (n+999)/1e3)
	case n < 1e9:
		return fmt.Sprintf("%.1f MB", float64(n)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(n)/1e9)
}
