package e2e_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
)

// crashVariable makes the test binary a daemon that dies at a crash point.
const crashVariable = "DROVER_E2E_CRASH_POINT"

// reviewStep stands for any commit that takes a review further, since most have no event.
const reviewStep drover.EventType = "review-step"

// taskStep stands for any commit that changes a task, or closes its session.
const taskStep drover.EventType = "task-step"

// pullStep stands for any commit that changes a task while no agent is at work on it.
const pullStep drover.EventType = "pull-step"

// crashPoints are the boundaries between a commit and its effects. Dying before
// a commit is also dying just after the effects of the one before.
func crashPoints(types ...drover.EventType) []string {
	var points []string
	for _, eventType := range types {
		points = append(points, "before "+string(eventType), "after "+string(eventType))
	}
	return points
}

type dyingStore struct {
	engine.Store
	when  string
	event drover.EventType
	// spared counts the commits that it outlives first.
	spared *atomic.Int64
}

func (s dyingStore) Commit(ctx context.Context, changes *store.Changes) error {
	fatal := slices.ContainsFunc(changes.Events, func(e drover.Event) bool { return e.Type == s.event }) ||
		s.event == reviewStep && advancesReview(ctx, changes) ||
		s.event == pullStep && anyAtRest(changes) ||
		s.event == taskStep && (len(changes.Tasks) > 0 || slices.ContainsFunc(changes.Events, func(e drover.Event) bool { return e.Type == drover.EventClosed }))
	if fatal = fatal && s.spared.Add(-1) < 0; !fatal || s.when == "after" {
		if err := s.Store.Commit(ctx, changes); err != nil || !fatal {
			return err
		}
	}
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

func anyAtRest(changes *store.Changes) bool {
	for _, task := range changes.Tasks {
		if task.State != drover.TaskWorking && task.State != drover.TaskWaiting {
			return true
		}
	}
	return false
}

// advancesReview leaves out the progress of a worker's waits. Each crash makes more of that, so there would be no end.
func advancesReview(ctx context.Context, changes *store.Changes) bool {
	if len(changes.Reviews) == 0 {
		return false
	}
	open, err := changes.Tx.Store.Reviews(ctx, time.Time{}, 0)
	if err != nil {
		log.Fatalf("cannot read the reviews: %v", err)
	}
	return slices.ContainsFunc(open, func(was reviewrules.State) bool {
		next, changed := changes.Reviews[was.ID]
		return changed && (next.Phase != was.Phase || len(next.Log) != len(was.Log))
	})
}

// serveUntilCrash is the real daemon with a dyingStore. A point may end in how often to pass it first. It never returns.
func serveUntilCrash(point string) {
	var when, event string
	var passes int64
	_, _ = fmt.Sscan(point, &when, &event, &passes)
	spared := &atomic.Int64{}
	spared.Store(passes)
	h, err := home.Find()
	if err == nil {
		err = daemon.Serve(context.Background(), daemon.Options{
			Home: h, Log: slog.Default(), Ready: func(drover.Daemon) {},
			WrapStore: func(s engine.Store) engine.Store { return dyingStore{s, when, drover.EventType(event), spared} },
		})
	}
	log.Fatalf("the daemon ended before its crash point: %v", err)
}
