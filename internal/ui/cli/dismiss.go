package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func (a *app) dismissCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "dismiss NAME...",
		Short: "Take a need off the report",
		Long: `Take what needs you about a task, message, session, review, approval, schedule or account
off the report and the page. Nothing else changes: a paused session stays paused.
A new trouble with it is a new need.`,
		Example:           "  drover dismiss k3q7 review-8d2mx4ka",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: andReviews(sessionNames),
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, names []string) error {
			var all []drover.Need
			for _, name := range names {
				needs, err := client.Dismiss(ctx, name)
				if err != nil {
					return err
				}
				all = append(all, needs...)
			}
			return a.print(all, func(out *stream) { out.say("Dismissed %s.", words.Count(len(all), "need")) })
		}),
	}
}
