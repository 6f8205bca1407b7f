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

` + exitCodesHelp,
		Example: `  drover run "fix the flaky test"
  drover run -s api -f task.md --attach screenshot.png
  git diff | drover run --timeout 10m -`,
		RunE: a.withClient(exitDidNotRun, func(ctx context.Context, client *drover.Client, args []string) error {
			request, err := flags.request(args, a.stdin)
			if err != nil {
				return err
			}
			// From here on a signal must not end us before it has cancelled the message.
			signalled, stopListening := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stopListening()
			context.AfterFunc(signalled, stopListening) // A second one ends us at once.

			message, err := sendInTime(ctx, client, request, timeout)
			if err != nil {
				return err
			}
			shown := ""
			if message.Disposition.Admitted() {
				watchCtx, cancel := timeout.apply(signalled)
				defer cancel()
				message, shown, err = a.watchToEnd(watchCtx, client, message, silent)
			}
			if err != nil && signalled.Err() != nil {
				message, err = a.cancelOwn(ctx, client, message)
			}
			if err != nil && !errors.Is(err, context.DeadlineExceeded) {
				return withExitCode(err, exitUnknown)
			}
			return a.reportRun(message, shown)
		}),
	}
	flags.addTo(cmd, drover.IfBusyFollowUp)
	timeout.addTo(cmd)
	cmd.Flags().BoolVarP(&silent, "quiet", "q", false, "show no progress")
	return cmd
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
	// A person at one terminal has just watched the answer arrive.
	seen := a.stdout.terminal != nil && a.screen.terminal != nil &&
		strings.HasSuffix(strings.TrimSpace(shown), strings.TrimSpace(message.Text))
	err := a.print(message, func(out *stream) {
		if !seen {
			printAnswer(out, message)
		}
	})
	a.reportEndOrTimeout(message)
	if err != nil {
		return withExitCode(err, exitFailed)
	}
	return exitWith(outcomeCode(message.Outcome))
}

// printAnswer prints only a real answer, so that a script never takes the last
// words of a failed turn for one.
func printAnswer(out *stream, message drover.Message) {
	if message.Outcome == drover.OutcomeCompleted && message.Text != "" {
		out.say("%s", strings.TrimRight(message.Text, "\n"))
	}
}
