package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop (SESSION | REVIEW)",
		Short: "Stop a session's work, or a review",
		Long: `Withdraw what is queued, cancel a waiting continue, and end the running turn with
all its processes. The session keeps its conversation, and takes new messages.
A review is stopped with its agents, and resume takes it up again.`,
		Example:           "  drover stop api",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: andReviews(sessionNames),
		RunE: a.withClient(exitFailed, orReview(a.stopReview, func(ctx context.Context, client *drover.Client, args []string) error {
			return a.reportSession("Stopped")(client.Stop(ctx, args[0]))
		})),
	}
}

func (a *app) closeCommand() *cobra.Command {
	var discard bool
	cmd := &cobra.Command{
		Use:   "close SESSION...",
		Short: "Stop sessions or tasks for good",
		Long: `Stop a session, and turn away every later message to it. Its record stays. Its
worktree is removed unless that would lose work, and its branch stays if it has commits.`,
		Example:           "  drover close api\n  drover close login signup --discard",
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeSessions,
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, names []string) error {
			end, verb := client.CloseSession, "Closed"
			if discard {
				end, verb = client.DiscardTask, "Discarded"
			}
			if len(names) == 1 {
				return a.reportSession(verb)(end(ctx, names[0]))
			}
			for _, name := range names { // A mistyped name closes none.
				if _, err := client.Session(ctx, name); err != nil {
					return err
				}
			}
			var sessions []drover.Session
			for _, name := range names {
				session, err := end(ctx, name)
				if sessions = append(sessions, session); err != nil {
					return err
				} else if !a.json {
					printEnded(a.stdout, verb, session)
				}
			}
			return a.print(sessions, func(*stream) {})
		}),
	}
	cmd.Flags().BoolVar(&discard, "discard", false, "delete a task's branch and files too, with all the work in them")
	return cmd
}

func (a *app) reportSession(verb string) func(drover.Session, error) error {
	return func(session drover.Session, err error) error {
		return a.printResult(session, err, func(out *stream) { printEnded(out, verb, session) })
	}
}

func printEnded(out *stream, verb string, session drover.Session) {
	out.say("%s %s.", verb, session.Name)
	if tree := session.Worktree; tree != nil && (tree.Removed || tree.Kept != "") {
		if out.say("%s", cmp.Or(tree.Kept, "Its worktree is removed.")); tree.KeptFiles != "" {
			out.say("%s", words.Kept(tree.KeptFiles))
		}
	}
	if session.Wait != nil {
		out.line(describeWait(out, *session.Wait, time.Now()))
	}
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel ID",
		Short:             "Withdraw one message, or stop its turn",
		Long:              "Withdraw a queued message, or stop the one that runs or waits. The rest of its\nsession's queue goes on. A message that has ended stays as it is. For a review's id,\nthis is the same as stop.",
		Example:           "  drover cancel k3q7",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: andReviews(messageIDs),
		RunE: a.withClient(exitFailed, orReview(a.stopReview, func(ctx context.Context, client *drover.Client, args []string) error {
			message, err := client.Cancel(ctx, drover.MessageID(args[0]))
			return a.printResult(message, err, func(out *stream) { out.line(describeEnd(out, message)) })
		})),
	}
}
