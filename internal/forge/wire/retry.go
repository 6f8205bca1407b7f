package wire

import (
	"cmp"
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
func (b *backoff) after(f *Failure) (time.Duration, bool) {
	switch f.Kind {
	case Transient:
		pause := max(b.first<<min(b.failures, maxDoublings), min(f.Wait, b.first<<maxDoublings))
		b.failures++
		return pause, b.failures < maxTries
	case Limited:
		pause := b.first << min(b.limits, maxDoublings)
		if f.Told {
			pause += min(max(f.Wait, 0), limitPatience)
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

// Retry calls try until it succeeds or has to be given up. doing follows "could not" in the error.
func (s *Server) Retry(ctx context.Context, doing string, try func() error) error {
	pauses := backoff{first: cmp.Or(s.Options.FirstDelay, time.Second)}
	for {
		err := try()
		if _, final := errors.AsType[*finalError](err); final || err == nil {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		f, ok := errors.AsType[*Failure](err)
		if !ok {
			f = &Failure{Kind: Incomplete, Cause: err.Error()}
		}
		pause, again := pauses.after(f)
		if !again {
			return s.GiveUp(doing, f)
		}
		if err := s.wait(ctx, pause, f); err != nil {
			return err
		}
	}
}

// WriteOnce looks for a write's effect before every try, since one that seemed to fail may have happened.
func (s *Server) WriteOnce(ctx context.Context, doing string, done func() (bool, error), write func() error) error {
	return s.Retry(ctx, doing, func() error {
		if found, err := done(); found || err != nil {
			return err
		}
		return write()
	})
}

func (s *Server) wait(ctx context.Context, pause time.Duration, f *Failure) error {
	why := s.Name + "'s rate limit"
	if f.Kind != Limited {
		why = fmt.Sprintf("%s failed (%v)", s.Name, f)
	}
	s.Options.TellOfWait(time.Now().Add(pause), why)
	return sleep.For(ctx, pause)
}
