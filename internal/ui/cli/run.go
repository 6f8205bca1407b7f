package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

func (a *app) runCommand() *cobra.Command {
	var flags requestFlags
	var timeout timeoutFlag
	var silent bool
	cmd := &cobra.Command{
		Use:   "run [PROMPT | -f FILE | -]",
		Short: "Send a message, show its progress, and print the answer",
		Long: `Send a message and wait for its outcome, through API errors and usage limits.
Progress goes to stderr and the answer to stdout.

Ctrl-C cancels this message only. Closing the terminal leaves it running.

With --review, a message that completes is followed by its review: the report comes
after the answer, and the exit code is that of ` + "`drover review`" + `.

` + exitCodesHelp,
		Example: `  drover run "fix the flaky test"
  drover run -s api -f task.md --attach screenshot.png
  git diff | drover run --timeout 10m -`,
		RunE: a.withClient(exitDidNotRun, func(ctx context.Context, client *drover.Client, args []string) error {
			prompt, err := flags.prompt(args, a.stdin)
			if err != nil {
				return err
			}
			planCtx, cancelPlan := timeout.applyToFirstRequest(ctx)
			defer cancelPlan()
			planned, err := a.planBatch(planCtx, client, &flags, []taskfile.File{prompt})
			if err != nil {
				return err
			}
			request := planned.requests[0]
			signalled, stopListening := listenForSignals(ctx)
			defer stopListening()

			message, err := sendInTime(ctx, client, request, timeout)
			if err != nil {
				return err
			}
			watchCtx, cancel := timeout.apply(signalled)
			defer cancel()
			shown, review := "", message.Review // A retry has its own.
			if message.Disposition.Admitted() {
				message, shown, err = a.watchToEnd(watchCtx, client, message, silent)
			}
			if err != nil && signalled.Err() != nil {
				message, err = a.cancelOwn(ctx, client, message)
			}
			if err != nil && !errors.Is(err, context.DeadlineExceeded) {
				return withExitCode(err, exitUnknown)
			}
			if review = cmp.Or(message.Review, review); (request.Review || review != "") && message.Outcome == drover.OutcomeCompleted {
				err = a.reviewRun(watchCtx, client, message, shown, review, silent)
			} else {
				err = a.reportRun(message, shown)
			}
			if err != nil || request.Land == "" || request.Land == drover.LandManual {
				return err
			}
			return a.awaitLanding(watchCtx, client, message.Session)
		}),
	}
	flags.addTo(cmd, drover.IfBusyFollowUp)
	timeout.addTo(cmd)
	a.addEphemeralFlag(cmd)
	cmd.Flags().BoolVarP(&silent, "quiet", "q", false, "show no progress")
	return cmd
}

// listenForSignals keeps a signal from ending the command before it has stopped
// its work. A second one ends it at once.
func listenForSignals(ctx context.Context) (signalled context.Context, stop func()) {
	signalled, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(signalled, stop)
	return signalled, stop
}

func sendInTime(ctx context.Context, client *drover.Client, request drover.Request, timeout timeoutFlag) (drover.Message, error) {
	request.ID = cmp.Or(request.ID, drover.NewMessageID())
	ctx, cancel := timeout.applyToFirstRequest(ctx)
	defer cancel()
	message, err := client.Send(ctx, request)
	if errors.Is(err, context.DeadlineExceeded) {
		return message, &exitError{exitUnknown, fmt.Errorf("the daemon did not answer in time; `drover show %s` tells whether it got the message", request.ID)}
	}
	return message, err
}

// watchToEnd returns the message with its outcome and the last text that it
// showed. With an error, it returns the message as last seen.
func (a *app) watchToEnd(ctx context.Context, client *drover.Client, message drover.Message, silent bool) (drover.Message, string, error) {
	shown := ""
	if !silent {
		a.announce(message)
		if message.Open() {
			shown = newProgress(a.screen, message).follow(ctx, client)
		}
	}
	ended, err := client.Wait(ctx, message.ID)
	if err != nil {
		return lastSeen(ctx, client, message), shown, err
	}
	return ended, shown, nil
}

func (a *app) cancelOwn(ctx context.Context, client *drover.Client, message drover.Message) (drover.Message, error) {
	a.screen.note("cancelling")
	a.hurried.Store(true)
	if _, err := client.Cancel(ctx, message.ID); err != nil {
		return message, fmt.Errorf("the message was not cancelled (%w), and goes on when the daemon does; use `drover cancel %s`", err, message.ID)
	}
	return client.Wait(ctx, message.ID)
}

func (a *app) reportRun(message drover.Message, shown string) error {
	err := a.print(message, func(*stream) { a.printUnseenAnswer(message, shown) })
	a.reportEndOrTimeout(message)
	if a.ephemeral && !message.Open() && message.Outcome != drover.OutcomeCompleted {
		printCheckOutput(a.screen.stream, message)
		if words.Harms(message.Changes) == "" {
			a.screen.note("With --ephemeral the message is not kept, so no later command can show, resume or retry it.")
		}
	}
	if err != nil {
		return withExitCode(err, exitFailed)
	}
	return exitWith(outcomeCode(message.Outcome))
}

// reviewRun is the rest of a run whose message completed, and has a review.
func (a *app) reviewRun(ctx context.Context, client *drover.Client, message drover.Message, shown string, id drover.ReviewID, silent bool) error {
	if !a.json {
		a.printUnseenAnswer(message, shown)
	}
	a.reportEnd(message)
	if id == "" && message.Branch != nil { // In a host's own clone, the task starts the review.
		task, err := client.WaitForTask(ctx, message.Session)
		if err != nil {
			return withExitCode(err, exitUnknown)
		} else if id = task.Review; id == "" && task.Terms.Review {
			return &exitError{exitUnknown, fmt.Errorf("task %s was not reviewed, since it is %s; see `drover tasks`", task.Name, task.State)}
		}
	}
	if id == "" {
		return &exitError{exitUnknown, fmt.Errorf("message %s has no review, as when its id was first sent without --review; use `drover review`", message.ID)}
	}
	review, err := a.seeReviewThrough(ctx, client, drover.Review{ID: id, CreatedAt: message.CreatedAt}, silent)
	if err != nil {
		return withExitCode(err, exitUnknown)
	}
	both := struct {
		drover.Message
		Result drover.Review `json:"reviewResult"`
	}{message, review}
	return a.endReview(review, formatText, a.print(both, func(out *stream) {
		out.line("")
		printReport(out, review)
	}))
}

func (a *app) printUnseenAnswer(message drover.Message, shown string) {
	// A person at one terminal has just watched the answer arrive.
	seen := a.stdout.terminal != nil && a.screen.terminal != nil &&
		strings.HasSuffix(strings.TrimSpace(shown), strings.TrimSpace(message.Text))
	if !seen {
		printAnswer(a.stdout, message)
	}
}

// printAnswer prints only a real answer, so that a script never takes the last
// words of a failed turn for one.
func printAnswer(out *stream, message drover.Message) {
	if message.Outcome == drover.OutcomeCompleted && message.Text != "" {
		out.say("%s", strings.TrimRight(message.Text, "\n"))
	}
}
