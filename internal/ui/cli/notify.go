package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

func (a *app) notifyCommand() *cobra.Command {
	cmd := parentCommand("notify", "Check your notifications", a.notifyTestCommand(), a.notifyListCommand())
	cmd.Long = `drover tells you when work ends, waits long or needs you. Name each target in
config.toml, with the kind command, webhook, slack, discord or ntfy:

  [notify.phone]
  kind = "ntfy"
  url = "https://ntfy.sh/a-topic-that-nobody-can-guess"`
	cmd.Example = "  drover notify test\n  drover notify list"
	return cmd
}

func (a *app) notifyTestCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "test [NAME]",
		Short:             "Send a test to one target or to all; exit 1 if one fails",
		Example:           "  drover notify test\n  drover notify test phone",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			results, err := client.TestNotifications(ctx, strings.Join(args, ""))
			if err != nil {
				return err
			}
			err = a.print(results, func(out *stream) {
				var rows []row
				for _, d := range results {
					rows = append(rows, row{cells: []string{clean(d.Target), deliveryState(out, d)}, notes: deliveryNotes(d, time.Now())})
				}
				out.table(rows)
			})
			if err == nil && slices.ContainsFunc(results, func(d drover.Delivery) bool { return d.State != drover.DeliverySent }) {
				return exitWith(exitFailed)
			}
			return err
		}),
	}
}

func (a *app) notifyListCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "list", Short: "Show what is pending, sent and failed, and why", Example: "  drover notify list --all", Args: cobra.NoArgs,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, _ []string) error {
			deliveries, err := client.Notifications(ctx, all)
			return a.printResult(deliveries, err, func(out *stream) { printDeliveries(out, deliveries, time.Now()) })
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "show all that are kept, and not only the latest and the pending")
	return cmd
}

func printDeliveries(out *stream, deliveries []drover.Delivery, now time.Time) {
	if len(deliveries) == 0 {
		out.say("There are no notifications; `drover notify --help` shows how to get them.")
		return
	}
	rows := []row{heading(out, "AGE", "TARGET", "STATE", "TITLE")}
	for _, d := range deliveries {
		rows = append(rows, row{
			cells: []string{ago(d.Notification.Timestamp, now), clean(d.Target), deliveryState(out, d), text.OneLine(d.Notification.Title)},
			notes: deliveryNotes(d, now),
		})
	}
	out.table(rows)
}

func deliveryState(out *stream, d drover.Delivery) string {
	tones := map[drover.DeliveryState]tone{drover.DeliveryPending: warning, drover.DeliverySent: good, drover.DeliveryFailed: bad}
	return out.paint(tones[d.State], string(d.State))
}

func deliveryNotes(d drover.Delivery, now time.Time) []string {
	if d.Error == "" {
		return nil
	}
	facts := []string{text.OneLine(string(d.Error))}
	if d.Tries > 1 {
		facts = append(facts, "tried "+words.Count(d.Tries, "time"))
	}
	if d.NextTry != nil {
		facts = append(facts, words.Until("next try", *d.NextTry, now))
	}
	return []string{words.Facts(facts...)}
}
