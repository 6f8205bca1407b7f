package notify

import (
	"context"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// recheckEvery bounds how late a courier with something pending notices what no
// timer tells it: a sleep, a changed config, room on the disk.
const recheckEvery = 10 * time.Second

// A courier serves one target, one notification at a time.
type courier struct {
	*Service
	target string
	wake   wakeup.Signal
	// unsaved is a try that the store has yet to take. It must not be made again.
	unsaved *drover.Delivery
}

func (c *courier) run(ctx context.Context) {
	for ctx.Err() == nil {
		var due <-chan time.Time
		switch pause, err := c.step(ctx); {
		case errors.Is(err, store.ErrNotFound):
			c.prune(ctx)
		case c.storeFailed(ctx, err):
			due = time.After(recheckEvery)
		case pause > 0:
			due = time.After(min(pause, recheckEvery))
		default:
			continue
		}
		select {
		case <-ctx.Done():
		case <-c.wake:
		case <-due:
		}
	}
}

// step does the next thing, or says how long until that is due. With nothing
// pending it returns [store.ErrNotFound].
func (c *courier) step(ctx context.Context) (time.Duration, error) {
	if c.unsaved != nil {
		return 0, c.save(ctx)
	}
	next, err := c.Store.NextDelivery(ctx, c.target)
	if err != nil {
		return 0, err
	}
	target, configured := c.Settings().Notify[c.target]
	switch duty := "notify " + c.target; {
	case !configured && c.Engine.Cluster.Host() != "":
		// Another host may have the target. If none has, nothing waits for ever.
		return recheckEvery, errors.Join(c.Store.Release(ctx, duty), c.abandonIfOld(ctx, next))
	case configured:
		if mine, err := c.Store.Claim(ctx, duty); err != nil || !mine {
			return recheckEvery, err
		}
		// The last host to have the duty may have sent that one meanwhile.
		if next, err = c.Store.NextDelivery(ctx, c.target); err != nil {
			return 0, err
		}
	default:
		// Far enough ahead for what was made before the clock was set back.
		return 0, c.abandon(ctx, now().AddDate(100, 0, 0), "its target was removed from the config")
	}
	if next.NextTry != nil && next.NextTry.After(now()) {
		return next.NextTry.Sub(now()), nil
	}

	tried := c.try(ctx, target, next)
	if tried.State != drover.DeliverySent && ctx.Err() != nil {
		return 0, ctx.Err() // The shutdown cut it off, which says nothing of the target.
	}
	if tried.State == drover.DeliveryFailed || tried.Error != "" && tried.Error != next.Error {
		c.Log.Warn("cannot notify", "target", c.target, "id", tried.Notification.ID, "state", tried.State, "error", tried.Error)
	}
	c.unsaved = &tried
	return 0, c.save(context.WithoutCancel(ctx))
}

func (c *courier) save(ctx context.Context) error {
	tried := *c.unsaved
	if err := c.Store.KeepDelivery(ctx, tried); err != nil {
		return err
	}
	c.unsaved = nil
	if tried.State != drover.DeliveryFailed || tried.Tries == 1 {
		return nil
	}
	// One by one, a dead target's line could grow faster than it is given up.
	c.prune(ctx)
	return c.abandon(ctx, now().Add(-notice.Patience), "it waited a day behind others, for which "+string(tried.Error))
}

func (c *courier) abandonIfOld(ctx context.Context, next drover.Delivery) error {
	if madeBy := now().Add(-2 * notice.Patience); next.Notification.Timestamp.Before(madeBy) {
		return c.abandon(ctx, madeBy, "no host that is up has its target in the config")
	}
	return nil
}

func (c *courier) abandon(ctx context.Context, madeBy time.Time, why string) error {
	count, err := c.Store.AbandonDeliveries(ctx, c.target, madeBy, why, now())
	if count > 0 {
		c.Log.Warn("gave notifications up", "target", c.target, "count", count, "error", why)
	}
	return err
}
