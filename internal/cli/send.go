package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
)

func (a *app) sendCommand() *cobra.Command {
	var flags requestFlags
	cmd := &cobra.Command{
		Use:   "send [PROMPT | -f FILE | -]",
		Short: "Send a message, and return once it is safely on disk",
		Long: `Send a message and print its id. The work goes on in the daemon.

Exits 0 if the message runs or is queued, 3 if it was turned away, and 2 for bad
usage or configuration.`,
		Example: `  drover send -s api "add pagination to /users"
  drover send -s api "now write its tests"
  drover wait "$(drover send -f task.md)"`,
		RunE: a.withClient(exitDidNotRun, func(ctx context.Context, client *drover.Client, args []string) error {
			request, err := flags.request(args, a.stdin)
			if err != nil {
				return err
			}
			return a.reportAdmission(client.Send(ctx, request))
		}),
	}
	flags.addTo(cmd, drover.IfBusyQueue)
	return cmd
}

func (a *app) retryCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retry ID",
		Short: "Send a message again, under a new id",
		Long: `Send a message that did not complete again, as a new message at the front of its
session's queue, and lift the session's pause. Prints the new id, and exits as
send does. Waiting on the old id follows the new one.`,
		Example:           `  drover retry k3q7 && drover wait k3q7`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeMessages,
		RunE: a.withClient(exitDidNotRun, func(ctx context.Context, client *drover.Client, args []string) error {
			return a.reportAdmission(client.Retry(ctx, drover.MessageID(args[0])))
		}),
	}
}

func (a *app) reportAdmission(message drover.Message, err error) error {
	if err != nil {
		return err
	}
	admitted := message.Disposition.Admitted()
	if admitted {
		a.announce(message)
		if message.Review != "" && message.Origin != drover.OriginReview {
			a.screen.note(fmt.Sprintf("Once it completes, %s reviews its work; use `drover wait %[1]s`.", message.Review))
		}
		if message.Wait != nil {
			a.screen.line(standing(a.screen.stream, message) + ": " + describeWait(a.screen.stream, *message.Wait, time.Now()))
		}
	}
	if !message.Open() {
		a.reportEnd(message)
	}
	err = a.print(message, func(out *stream) {
		if admitted {
			out.say("%s", message.ID)
		}
	})
	if err == nil && !admitted {
		return exitWith(exitDidNotRun)
	}
	return withExitCode(err, exitFailed)
}

// announce says where an admitted message went.
func (a *app) announce(message drover.Message) {
	a.screen.note(fmt.Sprintf("session %s%s%s in %s", message.Session, separator, message.Agent, shortPath(message.Dir)))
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
	a.screen.line(a.screen.paint(outcomeTone(message.Outcome, message.Rejection, message.StopReasonID), "drover:") + " " + clean(string(message.Reason)))
}
