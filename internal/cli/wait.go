package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
)

const exitCodesHelp = `Exit codes:
  0    completed
  1    failed
  2    bad usage or configuration
  3    not admitted or rejected: it provably did not run
  4    halted by a guard
  5    unknown
  6    stopped by a person, or superseded
  124  --timeout passed; the work goes on`

// A timeoutFlag is a duration that must be positive, or zero if not given.
type timeoutFlag time.Duration

func (f *timeoutFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(f, "timeout", "give up waiting after `DURATION`, such as 30m; the work goes on")
}

func (f *timeoutFlag) Type() string { return "duration" }

func (f *timeoutFlag) String() string {
	if *f == 0 {
		return ""
	}
	return time.Duration(*f).String()
}

func (f *timeoutFlag) Set(value string) error {
	d, err := time.ParseDuration(value)
	if err != nil || d <= 0 {
		return errors.New("it needs a positive number with a unit, such as 90s, 30m or 2h")
	}
	*f = timeoutFlag(d)
	return nil
}

func (f *timeoutFlag) apply(ctx context.Context) (context.Context, context.CancelFunc) {
	if *f == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(*f))
}

// applyToFirstRequest leaves even a short timeout the time to start a daemon.
func (f *timeoutFlag) applyToFirstRequest(ctx context.Context) (context.Context, context.CancelFunc) {
	if *f == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, max(time.Duration(*f), 10*time.Second))
}

func (a *app) waitCommand() *cobra.Command {
	var timeout timeoutFlag
	cmd := &cobra.Command{
		Use:   "wait ID...",
		Short: "Wait for messages to end",
		Long: `Wait for the outcome of each message, following any retry, and print the answers.
With several ids it exits with the highest code. Ctrl-C leaves the work running.

` + exitCodesHelp,
		Example:           `  drover wait k3q7 m2xa --timeout 1h`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completeMessages,
		RunE: a.withClient(exitUnknown, func(ctx context.Context, client *drover.Client, ids []string) error {
			// A mistyped id should be heard of now, not after the others have ended.
			firstCtx, cancelFirst := timeout.applyToFirstRequest(ctx)
			defer cancelFirst()
			messages := make([]drover.Message, len(ids))
			for i, id := range ids {
				var err error
				if messages[i], err = latestRetry(firstCtx, client, drover.MessageID(id)); errors.Is(err, context.DeadlineExceeded) {
					return &exitError{exitTimeout, errors.New("the daemon did not answer in time; see `drover daemon status`")}
				} else if err != nil {
					return err
				}
			}
			ctx, cancel := timeout.apply(ctx)
			defer cancel()
			return a.waitForAll(ctx, client, messages)
		}),
	}
	timeout.addTo(cmd)
	return cmd
}

func (a *app) waitForAll(ctx context.Context, client *drover.Client, messages []drover.Message) error {
	code := exitOK
	for i, message := range messages {
		if i > 0 && message.Open() {
			messages[i] = lastSeen(ctx, client, message)
		}
		if message := messages[i]; message.Open() {
			stop := newProgress(a.screen, message).keepFresh(ctx, client)
			ended, err := client.Wait(ctx, message.ID)
			stop()
			if errors.Is(err, context.DeadlineExceeded) {
				ended = lastSeen(ctx, client, message)
			} else if err != nil {
				return err
			}
			messages[i] = ended
		}
		if !a.json {
			printAnswer(a.stdout, messages[i])
		}
		a.reportEndOrTimeout(messages[i])
		code = max(code, outcomeCode(messages[i].Outcome))
	}

	var value any = messages
	if len(messages) == 1 {
		value = messages[0]
	}
	if err := a.print(value, func(*stream) {}); err != nil {
		return withExitCode(err, exitFailed)
	}
	return exitWith(code)
}

func latestRetry(ctx context.Context, client *drover.Client, id drover.MessageID) (drover.Message, error) {
	for {
		message, err := client.Message(ctx, id)
		if err != nil || message.RetriedAs == "" {
			return message, err
		}
		id = message.RetriedAs
	}
}

// lastSeen takes a quick look at a message, even after the timeout.
func lastSeen(ctx context.Context, client *drover.Client, message drover.Message) drover.Message {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if latest, err := latestRetry(ctx, client, message.ID); err == nil {
		return latest
	}
	return message
}

func (a *app) reportEndOrTimeout(message drover.Message) {
	if message.Open() {
		a.screen.line(clean(fmt.Sprintf("The timeout passed, and the work goes on; use `drover wait %s` or `drover cancel %[1]s`.", message.ID)))
		return
	}
	a.reportEnd(message)
}
