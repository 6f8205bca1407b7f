package discord

import (
	"context"
	"log/slog"
	"time"

	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	firstPause = 250 * time.Millisecond
	// maxPause keeps a day's logins under 1,000, past which Discord resets the token.
	maxPause = 2 * time.Minute
)

func longer(pause time.Duration) time.Duration { return min(max(2*pause, firstPause), maxPause) }

// persist tries until it succeeds, and reports false if ctx ended first.
func persist(ctx context.Context, log *slog.Logger, try func() error) bool {
	for pause := firstPause; ; pause = longer(pause) {
		err := try()
		if err == nil || ctx.Err() != nil {
			return ctx.Err() == nil
		}
		log.Warn("discord: trying again", "in", pause, "error", err)
		if sleep.For(ctx, pause) != nil {
			return false
		}
	}
}

// abandonable returns when call does or ctx ends. discordgo sleeps and reads
// where no context reaches it, and that must not hold up a shutdown.
func abandonable[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}
