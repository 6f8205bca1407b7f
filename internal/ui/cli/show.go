package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
)

func (a *app) showCommand() *cobra.Command {
	var format reportFormat
	review := func(ctx context.Context, client *drover.Client, id drover.ReviewID) error {
		review, err := client.Review(ctx, id)
		if err != nil {
			return err
		}
		return a.printReview(review, format)
	}
	message := func(ctx context.Context, client *drover.Client, args []string) error {
		message, err := client.Message(ctx, drover.MessageID(args[0]))
		if err != nil {
			return err
		}
		if format.isDocument() {
			return usageError("%s is a message, and --format %s is for reviews; leave it out, or use --json", message.ID, format)
		}
		return a.print(message, func(out *stream) {
			var session drover.Session
			if message.Branch != nil {
				session, _ = client.Session(ctx, message.Session) // The message is worth showing without its task.
			}
			printMessage(out, message, session.Task, time.Now())
		})
	}
	cmd := &cobra.Command{
		Use:               "show ID",
		Short:             "Show a message and what became of it, or a review's report",
		Example:           "  drover show k3q7\n  drover show k3q7 --json | jq -r .outcome\n  drover show review-m2xa --format markdown",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: andReviews(messageIDs),
		RunE: a.withClient(exitFailed, func(ctx context.Context, client *drover.Client, args []string) error {
			if err := a.adoptFormat(format); err != nil {
				return err
			}
			return orReview(review, message)(ctx, client, args)
		}),
	}
	format.addTo(cmd)
	return cmd
}

// printField leaves out a field that has no value.
func printField(out *stream, name, safe string) {
	if safe != "" {
		out.line(out.paint(quiet, fmt.Sprintf("%-13s", name)) + safe)
	}
}

func printMessage(out *stream, m drover.Message, task *drover.Task, now time.Time) {
	field := func(name, value string) { printField(out, name, clean(value)) }
	field("message", string(m.ID))
	field("prompt", m.Title)
	field("session", fmt.Sprintf("%s%s%s in %s", m.Session, separator, words.AgentOn(m.Agent, m.Host), shortPath(m.Dir)))
	field("sent", fmt.Sprintf("%s%s%s ago%[2]sorigin %[4]s", words.Clock(m.CreatedAt, now), separator, ago(m.CreatedAt, now), m.Origin))
	printField(out, "state", standing(out, m))
	if m.Wait != nil {
		printField(out, "waiting", describeWait(out, *m.Wait, now))
	}
	field("why", words.Explanation(m))
	if m.Failure != nil {
		field("failure", string(m.Failure.Class)+": "+m.Failure.Detail)
	}
	field("warning", m.Warning)
	if m.Branch != nil {
		field("branch", cmp.Or(strings.TrimPrefix(words.Branch(m.Branch), "branch "), m.Branch.Name))
	}
	field("folder", words.Changed(m.Changes))
	field("verify", m.Verify)
	if m.Check != nil {
		field("check", strings.TrimPrefix(words.Check(*m.Check), "check "))
	}
	field("after", string(m.After))
	if m.Deadline != nil {
		field("deadline", words.Clock(*m.Deadline, now))
	}
	field("schedule", m.Schedule)
	field("admission", withDetail(string(m.Disposition), string(m.AdmissionReason)))
	if m.Rejection != nil {
		field("dispatch", withDetail(string(m.DispatchState), string(m.Rejection.Kind)))
	} else {
		field("dispatch", string(m.DispatchState))
	}
	if m.StopReasonID != nil {
		field("stop reason", fmt.Sprintf("%s (%d)", m.StopReason, *m.StopReasonID))
	}
	if m.Continues > 0 {
		field("continues", fmt.Sprint(m.Continues))
	}
	field("continue of", string(m.ContinueOf))
	field("retry of", string(m.RetryOf))
	field("retried as", string(m.RetriedAs))
	field("supersedes", string(m.Supersedes))
	field("usage", strings.Join(words.Usage(m.Usage), separator))
	field("budget", describeBudget(m.Budget))
	field("policy", m.Policy)
	field("review", string(m.Review))
	if m.Sender != drover.ActorOwner {
		field("sender", string(m.Sender))
	}
	printTaskFields(out, task)
	for _, line := range append(describeChanges(out, m), describeDenials(out, m)...) {
		out.line(line)
	}
	if m.Text != "" {
		out.say("\n%s", strings.TrimRight(m.Text, "\n"))
	}
	printCheckOutput(out, m)
}

func printCheckOutput(out *stream, m drover.Message) {
	if m.Check != nil && m.Check.Output != "" {
		out.line("\n" + out.paint(quiet, "The end of the check's output:"))
		out.say("%s", strings.TrimRight(m.Check.Output, "\n"))
	}
}

func withDetail(word, detail string) string {
	if detail == "" {
		return word
	}
	return word + " (" + detail + ")"
}
