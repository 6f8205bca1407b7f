package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/schedule/moment"
	"github.com/drover-sh/drover/internal/sys/text"
)

func (a *app) reportCommand() *cobra.Command {
	var format reportFormat
	var period string
	var since time.Time
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Say what happened, and what needs you",
		Long: `Say what needs you, with the command for each; what finished, and what failed and
why; and the time, spend and branches of the last 24 hours.`,
		Example: "  drover report\n  drover report --since 22:00 --format markdown",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) (err error) {
			if since, err = moment.Past(period, time.Now()); err != nil {
				return usageError("--since: %v", err)
			}
			return a.adoptFormat(format)
		},
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			recap, err := client.Report(ctx, since)
			return a.printResult(recap, err, func(out *stream) {
				if format == formatMarkdown {
					out.write(render.RecapMarkdown(recap, time.Local))
				} else {
					printRecap(out, recap)
				}
			})
		}),
	}
	cmd.Flags().StringVar(&period, "since", "24h", "begin this long ago, or at a `TIME` such as 22:00 or yesterday")
	format.offer(cmd, "print the report", formatText, formatMarkdown, formatJSON)
	return cmd
}

func printRecap(out *stream, recap drover.Recap) {
	heading, lines := render.Summary(recap, time.Local)
	out.line(out.paint(strong, heading))
	out.say("%s", strings.Join(lines, "\n"))
	for _, part := range render.Parts(recap, time.Local) {
		out.line("\n" + out.paint(strong, part.Title))
		for _, e := range part.Entries {
			out.line("  " + words.Facts(out.paint(e.Tone, e.State), text.OneLine(e.Name), text.OneLine(e.Title)))
			for line := range strings.Lines(clean(e.Quote)) {
				out.line("    > " + strings.TrimSuffix(line, "\n"))
			}
			for _, note := range e.Notes {
				out.line("    " + out.paint(quiet, text.OneLine(note)))
			}
			if e.Command != "" {
				out.line("    " + out.paint(active, "$ "+text.OneLine(e.Command)))
			}
		}
	}
	if len(recap.Needs) > 0 {
		out.line("\n" + out.paint(quiet, "`drover dismiss NAME` takes a need off this list."))
	}
}
