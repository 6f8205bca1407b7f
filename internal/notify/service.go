// Package notify tells people what has happened. Each commit fills the outbox, and this service empties it.
//
// Each target has a courier of its own, so its notifications keep their order
// and its troubles are nobody else's. The rows are the only state.
package notify

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

const (
	// keptFor outlasts the longest usual wait, whose row keeps repeats out.
	keptFor    = 14 * 24 * time.Hour
	maxKept    = 1000
	listLength = 20
)

// A Service sends notifications.
type Service struct {
	engine.Deps
	http *http.Client
	// mended is signalled when a test has got through to its target.
	mended wakeup.Signal
	// life ends with [Service.Run], and the tests under way with it.
	life context.Context
	end  context.CancelFunc
}

// New returns a service that leaves the outbox alone before [Service.Run].
func New(deps engine.Deps) *Service {
	s := &Service{Deps: deps, http: newHTTPClient(), mended: wakeup.New()}
	deps.Engine.Extend(engine.Hooks{BeforeCommit: s.fillOutbox})
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Run sends until ctx ends. What is under way then stays pending for the next daemon.
func (s *Service) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	defer s.end()

	posted, stop := s.Engine.Watch(store.TopicOutbox)
	defer stop()
	couriers := map[string]*courier{}
	for {
		var again <-chan time.Time
		targets, err := s.Store.PendingTargets(ctx)
		if s.storeFailed(ctx, err) {
			again = time.After(recheckEvery)
		}
		for _, name := range targets {
			c := couriers[name]
			if c == nil {
				c = &courier{Service: s, target: name, wake: wakeup.New()}
				couriers[name] = c
				running.Go(func() { c.run(ctx) })
			}
			c.wake.Notify()
		}
		select {
		case <-ctx.Done():
			return
		case <-posted:
		case <-s.mended:
		case <-again:
		}
	}
}

// List returns the latest deliveries and every pending one, or all that are kept.
func (s *Service) List(ctx context.Context, all bool) ([]drover.Delivery, error) {
	latest := listLength
	if all {
		latest = maxKept
	}
	deliveries, err := s.Store.Deliveries(ctx, latest)
	return append([]drover.Delivery{}, deliveries...), problem.Store(err)
}

// Test tries a target once, ahead of its line, or every target if name is empty.
func (s *Service) Test(ctx context.Context, name string) ([]drover.Delivery, error) {
	cfg, err := s.Config.Load()
	names := cfg.Notify.Names()
	switch _, known := cfg.Notify[name]; {
	case err != nil:
		return nil, problem.Config(err)
	case len(names) == 0:
		return nil, problem.New(drover.ProblemNotFound, "There is no target for notifications; add a table such as [notify.phone] to %s.", s.Home.Config)
	case known:
		names = []string{name}
	case name != "":
		// What was asked for may be a URL, and so is not shown.
		return nil, problem.New(drover.ProblemNotFound, "No target has that name; choose from %s.", strings.Join(names, ", "))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	notification, results := notice.Test(now()), make([]drover.Delivery, len(names))
	var tries sync.WaitGroup
	for i, name := range names {
		tries.Go(func() {
			results[i] = s.try(ctx, cfg.Notify[name], drover.Delivery{Target: name, Notification: notification})
			if ctx.Err() != nil {
				return
			}
			// The person has their answer, even if the record of it is lost.
			s.storeFailed(ctx, s.Store.KeepDelivery(ctx, results[i]))
			if results[i].State == drover.DeliverySent && !s.storeFailed(ctx, s.Store.HurryDeliveries(ctx, name)) {
				s.mended.Notify()
			}
		})
	}
	tries.Wait()
	if ctx.Err() != nil {
		return nil, problem.ShuttingDown()
	}
	s.prune(ctx)
	return results, nil
}

// Warnings name each target whose last try failed.
func (s *Service) Warnings() (warnings []string) {
	ctx := context.Background()
	for _, name := range s.Settings().Notify.Names() {
		if next, err := s.Store.NextDelivery(ctx, name); err == nil && next.Error != "" {
			warnings = append(warnings, fmt.Sprintf("Notifications to %s are held up: %s. drover keeps trying; see `drover notify list`.", name, next.Error))
		} else if last, err := s.Store.LastDelivery(ctx, name); err == nil && last.State == drover.DeliveryFailed {
			warnings = append(warnings, fmt.Sprintf("The last notification to %s failed: %s. Once that is mended, use `drover notify test`.", name, last.Error))
		}
	}
	return warnings
}

// try returns a delivery as one more try leaves it.
func (s *Service) try(ctx context.Context, target config.Target, delivery drover.Delivery) drover.Delivery {
	ctx, cancel := context.WithTimeout(ctx, target.Timeout)
	defer cancel()
	send := s.post
	if target.Kind == config.TargetCommand {
		send = s.runCommand
	}
	setback := send(ctx, target, delivery.Notification)
	return notice.Tried(delivery, setback, now(), rand.Float64())
}

func (s *Service) prune(ctx context.Context) {
	s.storeFailed(ctx, s.Store.PruneDeliveries(ctx, now().Add(-keptFor), maxKept))
}

// storeFailed logs an error, unless the shutdown caused it.
func (s *Service) storeFailed(ctx context.Context, err error) bool {
	if err != nil && ctx.Err() == nil {
		s.Log.Warn("cannot use the outbox", "error", err)
	}
	return err != nil
}

// now is wall-clock time only, since a backoff must pass while a laptop sleeps.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
