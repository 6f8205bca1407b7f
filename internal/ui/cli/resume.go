package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
)

func (a *app) resumeCommand() *cobra.Command {
	var account string
	var limits budgetFlags
	cmd := &cobra.Command{
		Use:   "resume (SESSION | REVIEW | --account NAME)",
		Short: "Lift a pause or a halt, or try now instead of waiting",
		Long: `Let a paused or halted session go on with its queue, and cut short its backoff or
its account's hold. With --account, let one turn of that account try now; the
rest follow if it gets through.

A --max flag gives a new total to the budget that halted the session, and the
halted work then goes on as a new message. It also raises a running message's.
The value none lifts the limit. Without a flag, work that has no room is given up.
A --batch-max flag gives a new total to the batch that the session was sent in.

A review that was stopped, was halted or had no verdict goes on where it left off.`,
		Example:           "  drover resume api\n  drover resume api --max-cost 20\n  drover resume --account claude",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: andReviews(sessionNames),
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			raise, err := limits.raise()
			switch {
			case err != nil:
				return err
			case (account == "") == (len(args) == 0):
				return usageError("resume needs either a SESSION or --account NAME; `drover status` shows what is waiting")
			case account == "":
				return reviewFirst(args[0],
					func(id drover.ReviewID) error { return a.resumeReview(ctx, client, id, limits) },
					func() error { return a.reportResumed(client.ResumeWith(ctx, args[0], raise)) })
			case !limits.limits.IsZero() || !limits.batch.IsZero():
				return usageError("an account's budget is not set by a flag; change [accounts.%s.day_budget] in config.toml", account)
			}
			status, err := client.ResumeAccount(ctx, account)
			return a.printResult(status, err, func(out *stream) { out.say("Account %s may try now.", account) })
		}),
	}
	cmd.Flags().StringVar(&account, "account", "", "resume the held account `NAME`")
	completeFlag(cmd, "account", fromStatus(heldAccounts))
	limits.addTo(cmd)
	limits.addBatchTo(cmd)
	return cmd
}

func (a *app) reportResumed(session drover.Session, err error) error {
	err = a.reportSession("Resumed")(session, err)
	switch work := session.Current; {
	case err != nil || a.json || work == nil:
	case work.Open() && work.ContinueOf != "":
		a.stdout.say("The halted work goes on; use `drover wait %s`.", work.ID)
	case work.Outcome == drover.OutcomeHalted:
		a.stdout.say("Message %s stays halted, and the session takes new ones.", work.ID)
	}
	return err
}
