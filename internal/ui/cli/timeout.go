package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
)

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
