package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

func (a *app) approveCommand() *cobra.Command {
	return a.answerCommand((*drover.Client).Approve, "the `ANSWER` to a question", &cobra.Command{
		Use:   "approve [ID]",
		Short: "Let a tool call run, or answer an agent's question",
		Long: `Let a call that waits for you run once, or answer a question with -m. The first
answer stands. Without an id, list in full what waits.`,
		Example: "  drover approve\n  drover approve k3q7\n  drover approve m2xa -m \"use PostgreSQL\"",
		Args:    cobra.MaximumNArgs(1),
	})
}

func (a *app) denyCommand() *cobra.Command {
	return a.answerCommand((*drover.Client).Deny, "the `REASON`, which the agent is told", &cobra.Command{
		Use:     "deny ID",
		Short:   "Keep a tool call from running",
		Long:    "Deny a call that waits for you, or leave a question to the agent. Its turn goes on.",
		Example: `  drover deny k3q7 -m "open a pull request instead"`,
		Args:    cobra.ExactArgs(1),
	})
}

type answerFunc func(*drover.Client, context.Context, drover.ApprovalID, string) (drover.Approval, error)

func (a *app) answerCommand(answer answerFunc, noteHelp string, cmd *cobra.Command) *cobra.Command {
	note := cmd.Flags().StringP("message", "m", "", noteHelp)
	cmd.ValidArgsFunction = fromStatus(approvalIDs)
	cmd.RunE = a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
		switch {
		case len(args) == 0 && *note != "":
			return usageError("-m needs the id of what it answers; `drover approve` lists them")
		case len(args) == 0:
			pending, err := client.Approvals(ctx)
			return a.printResult(pending, err, func(out *stream) { printApprovals(out, pending, time.Now()) })
		}
		approval, err := answer(client, ctx, drover.ApprovalID(args[0]), *note)
		return a.printResult(approval, err, func(out *stream) { out.line(describeAnswer(approval)) })
	})
	return cmd
}

func printApprovals(out *stream, pending []drover.Approval, now time.Time) {
	if len(pending) == 0 {
		out.say("Nothing waits for an answer.")
	}
	for i, approval := range pending {
		if i > 0 {
			out.line("")
		}
		out.line(out.paint(strong, string(approval.ID)) + out.paint(quiet, strings.Join([]string{
			"", "session " + approval.Session, "asked " + ago(approval.AskedAt, now) + " ago", words.Until(words.Unanswered(approval), approval.Deadline, now),
		}, separator)))
		out.line(describeAsk(out, approval))
	}
}

// describeAsk shows all that a person is asked to agree to. Each line of it is
// marked, so that none can pass for drover's own.
func describeAsk(out *stream, approval drover.Approval) string {
	heading := words.Tool(approval.Tool) + ", by rule " + approval.Rule
	commands := fmt.Sprintf("drover approve %s%sdrover deny %[1]s", approval.ID, separator)
	if approval.Question {
		heading, commands = "The agent asks", fmt.Sprintf("drover approve %s -m ANSWER%sdrover deny %[1]s", approval.ID, separator)
	}
	detail := "  | " + strings.ReplaceAll(text.Marked(approval.Detail), "\n", "\n  | ")
	return out.paint(warning, "? "+heading) + "\n" + detail + "\n  " + out.paint(quiet, commands)
}

func describeAnswer(approval drover.Approval) string {
	subject := words.Tool(approval.Tool) + " " + approval.Tool.Summary
	if approval.Question {
		subject = "the question"
	} else if approval.ReasonUnheard && approval.State == drover.ApprovalDenied && approval.Note != "" {
		subject += "\nThis agent cannot be told a reason; send it as a message."
	}
	return clean(fmt.Sprintf("%s: %s", words.Answered(approval), subject))
}

func approvalIDs(status drover.Status) (ids []cobra.Completion) {
	for _, s := range status.Sessions {
		for _, approval := range s.Approvals {
			ids = append(ids, cobra.CompletionWithDesc(string(approval.ID), s.Name))
		}
	}
	return ids
}
