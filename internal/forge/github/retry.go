package github

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	maxTries = 10
	// maxDoublings stops the backoff at 64 first delays.
	maxDoublings = 6
	// limitPatience covers a primary rate limit, which lasts an hour at most.
	limitPatience = 65 * time.Minute
	// untoldLimitDelays is the minute that GitHub asks for when a limit names no time, in first delays.
	untoldLimitDelays = 60
)

// backoff decides the pauses between the tries of one request.
type backoff struct {
	first            time.Duration
	failures, limits int
	limitedFor       time.Duration
}

// after returns the pause before the next try, if there is to be one.
func (b *backoff) after(f *failure) (time.Duration, bool) {
	switch f.kind {
	case transient:
		pause := max(b.first<<min(b.failures, maxDoublings), min(f.wait, b.first<<maxDoublings))
		b.failures++
		return pause, b.failures < maxTries
	case limited:
		pause := b.first << min(b.limits, maxDoublings)
		if f.told {
			pause += min(max(f.wait, 0), limitPatience)
		} else {
			pause *= untoldLimitDelays
		}
		b.limits++
		b.limitedFor += pause
		return pause, b.limitedFor <= limitPatience
	default:
		return 0, false
	}
}

// A finalError is a failure that is not to be tried again, as a sentence for a person.
type finalError struct {
	doing string
	last  *failure
}

func (e *finalError) Error() string {
	return fmt.Sprintf("could not %s (%v): %s", e.doing, e.last, e.last.nextStep())
}

func isFinal(err error, kind failureKind) bool {
	final, ok := errors.AsType[*finalError](err)
	return ok && final.last.kind == kind
}

// retry calls try until it succeeds or has to be given up. doing is a verb that the pull request's name can follow.
func (c *Client) retry(ctx context.Context, doing string, try func() error) error {
	if c.unusable != nil {
		return c.unusable
	}
	pauses := backoff{first: c.options.FirstDelay}
	for {
		err := try()
		if _, final := errors.AsType[*finalError](err); final || err == nil {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		f, ok := errors.AsType[*failure](err)
		if !ok {
			f = &failure{kind: incomplete, cause: err.Error()}
		}
		pause, again := pauses.after(f)
		if !again {
			return &finalError{fmt.Sprintf("%s %s/%s#%d", doing, c.place.Owner, c.place.Name, c.number), f}
		}
		if err := c.wait(ctx, pause, f); err != nil {
			return err
		}
	}
}

// writeOnce looks for a write's effect before every try, since one that seemed to fail may have happened.
func (c *Client) writeOnce(ctx context.Context, doing string, done func() (bool, error), write func() error) error {
	return c.retry(ctx, doing, func() error {
		if found, err := done(); found || err != nil {
			return err
		}
		return write()
	})
}

func (c *Client) wait(ctx context.Context, pause time.Duration, f *failure) error {
	why := "GitHub's rate limit"
	if f.kind != limited {
		why = fmt.Sprintf("GitHub failed (%v)", f)
	}
	c.options.TellOfWait(time.Now().Add(pause), why)
	return sleep.For(ctx, pause)
}
