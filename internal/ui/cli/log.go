package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
)

func (a *app) logCommand() *cobra.Command {
	var follow bool
	review := func(ctx context.Context, client *drover.Client, id drover.ReviewID) error {
		return a.logReview(ctx, client, id, follow)
	}
	cmd := &cobra.Command{
		Use:               "log (SESSION | REVIEW)",
		Short:             "Show everything that happened in a session or a review",
		Long:              "Show a session's prompts, text, tool calls, waits and outcomes, or a review's steps.\nWith --json it prints one a line. Ctrl-C leaves the work running.",
		Example:           "  drover log api -f",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: andReviews(sessionNames),
		RunE: a.withClient(exitFailed, orReview(review, func(ctx context.Context, client *drover.Client, args []string) error {
			if args[0] == "" {
				return usageError("the session's name is empty; `drover status` lists the sessions")
			}
			page := newScreen(a.stdout)
			defer page.finish()
			for event, err := range client.Events(ctx, drover.EventQuery{Session: args[0], Follow: follow}) {
				if err == nil {
					err = a.print(event, func(*stream) { printHistory(page, event) })
				}
				if err != nil {
					return err
				}
			}
			return nil
		})),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep showing new events")
	return cmd
}

func printHistory(page *screen, event drover.Event) {
	if event.Type == drover.EventText {
		page.text(event.Text)
		return
	}
	layout := "15:04:05 "
	if event.Type == drover.EventAdmission && event.Attempt == "" {
		layout = "15:04:05 Mon Jan 2" + separator
	}
	if line := describeHistory(page.stream, event); line != "" {
		page.line(page.paint(quiet, event.Time.Local().Format(layout)) + line)
	}
}
