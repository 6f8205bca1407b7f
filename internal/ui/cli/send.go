package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

func (a *app) sendCommand() *cobra.Command {
	var flags requestFlags
	var issues issueFlags
	cmd := &cobra.Command{
		Use:   "send [PROMPT | -f FILE... | -]",
		Short: "Send a message, and return once it is safely on disk",
		Long: `Send a message and print its id. The work goes on in the daemon. Several files
are a message each, in a session each unless -s names one.

A file may begin with YAML front matter, which makes it a task. The keys are name,
after (a list of names) and these flags, with underscores. Flags outrank them.

With --issue or --issues, each issue becomes a task, once. A prompt is then added
to each issue's text.

Exits 0 if the message runs or is queued, 3 if it was turned away, and 2 for bad
usage or configuration.`,
		Example: `  drover send -s api "add pagination to /users"
  drover send -s api "now write its tests"
  drover wait "$(drover send -f task.md)"
  drover send --worktree --verify "make test" --deadline 07:00 -f tasks/*.md
  drover send --issue 12 14 --land pr`,
		RunE: a.withClient(exitDidNotRun, func(ctx context.Context, client *drover.Client, args []string) error {
			if issues.given() {
				return a.sendIssues(ctx, client, &flags, issues, args)
			}
			files, err := flags.prompts(args, a.stdin)
			if err != nil {
				return err
			}
			planned, err := a.planBatch(ctx, client, &flags, files)
			flags.budget.makeBatch(planned.requests)
			switch {
			case err != nil:
				return err
			case len(files) > 1:
				return a.sendAll(ctx, client, planned)
			}
			return a.reportAdmission(client.Send(ctx, planned.requests[0]))
		}),
	}
	flags.addTo(cmd, drover.IfBusyQueue)
	flags.budget.addBatchTo(cmd)
	issues.addTo(cmd)
	return cmd
}

func (a *app) retryCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use:   "retry ID",
		Short: "Send a message again, under a new id",
		Long: `Send a message that did not complete again, as a new message at the front of its
session's queue, and lift the session's pause. Prints the new id, and exits as
send does. Waiting on the old id follows the new one.

With -a, another agent takes the session over: its folder or worktree and its queue,
but not its conversation. The message may still be waiting, as behind a usage limit.`,
		Example:           "  drover retry k3q7 && drover wait k3q7\n  drover retry k3q7 -a codex",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeMessages,
		RunE: a.withClient(exitDidNotRun, func(ctx context.Context, client *drover.Client, args []string) error {
			return a.reportAdmission(client.RetryWith(ctx, drover.MessageID(args[0]), agent))
		}),
	}
	cmd.Flags().StringVarP(&agent, "agent", "a", "", "move the work to `AGENT`")
	completeFlag(cmd, "agent", completeAgents)
	return cmd
}

// sendAll stops at an error, and says how far it came. It prints in the order of the files.
func (a *app) sendAll(ctx context.Context, client *drover.Client, b batch) (err error) {
	answers := make([]drover.Message, len(b.requests))
	turnedAway := func(link taskfile.Link) bool {
		return link.File != taskfile.Outside && !answers[link.File].Disposition.Admitted()
	}
	for n, i := range b.order {
		if slices.ContainsFunc(b.tasks[i].After, turnedAway) {
			continue
		}
		message, sendErr := client.Send(ctx, b.requests[i])
		if err = sendErr; err != nil && n > 0 {
			err = fmt.Errorf("the first %d of %d were sent, and %s and the rest were not: %w", n, len(answers), b.tasks[i].Path, err)
		}
		if err != nil {
			break
		}
		answers[i] = message
	}
	var messages []drover.Message
	code := exitOK
	for i, message := range answers {
		if message.ID == "" {
			if err == nil {
				a.screen.note(b.tasks[i].Path + " was not sent, since a task that it comes after was turned away.")
			}
			continue
		}
		if messages = append(messages, message); !message.Disposition.Admitted() {
			code = exitDidNotRun
			a.screen.note(fmt.Sprintf("File %d of %d was turned away.", i+1, len(answers)))
		}
		a.tellAdmission(message)
	}
	if err != nil {
		return err
	}
	return a.endWith(messages, code)
}

func (a *app) reportAdmission(message drover.Message, err error) error {
	if err != nil {
		return err
	}
	if a.tellAdmission(message); !message.Disposition.Admitted() {
		return a.endWith(message, exitDidNotRun)
	}
	return a.endWith(message, exitOK)
}

// tellAdmission says all there is to say of it, unless that is to be JSON.
func (a *app) tellAdmission(message drover.Message) {
	if message.Disposition.Admitted() {
		a.announce(message)
		if message.Review != "" && message.Origin != drover.OriginReview {
			a.screen.note(fmt.Sprintf("Once it completes, %s reviews its work; use `drover wait %[1]s`.", message.Review))
		}
		if message.Wait != nil {
			a.screen.line(standing(a.screen.stream, message) + ": " + describeWait(a.screen.stream, *message.Wait, time.Now()))
		}
		if !a.json {
			a.stdout.say("%s", message.ID)
		}
	}
	if !message.Open() {
		a.reportEnd(message)
	}
}

// announce says where an admitted message went.
func (a *app) announce(message drover.Message) {
	place := "in " + shortPath(message.Dir)
	if message.Branch != nil {
		place = "on branch " + message.Branch.Name
	}
	if message.Deadline != nil && message.Open() {
		place += separator + words.Until("deadline", *message.Deadline, time.Now())
	}
	a.screen.note(fmt.Sprintf("session %s%s%s %s", message.Session, separator, message.Agent, place))
	if message.Warning != "" {
		a.screen.line(a.screen.paint(warning, "! ") + clean(message.Warning))
	}
	if message.Supersedes != "" {
		a.screen.note(fmt.Sprintf("This takes the place of message %s, whose waiting continue is cancelled.", message.Supersedes))
	}
}

// reportEnd says how a message ended. For one that was turned away, that is a
// single sentence.
func (a *app) reportEnd(message drover.Message) {
	if message.Disposition.Admitted() {
		a.screen.line(describeEnd(a.screen.stream, message))
		return
	}
	a.screen.line(a.screen.paint(words.OutcomeTone(message.Outcome, message.Rejection, message.StopReasonID), "drover:") + " " + clean(string(message.Reason)))
}
