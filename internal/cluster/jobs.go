package cluster

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"github.com/drover-sh/drover/internal/store"
)

const (
	workersPerQueue = 32
	// A job is one short transaction. River runs it again once a host has held it for twice jobLimit.
	jobLimit = 15 * time.Second
	// riverStopLimit bounds the wait for River to stop, since it keeps retrying an unreachable database.
	riverStopLimit = 2 * time.Second
)

// workJobs works this host's queue and the common one, until ctx ends.
func (m *Member) workJobs(ctx context.Context) error {
	e, workers := m.Fleet, river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[store.WakeJob]) error { return e.Look(ctx, job.Args.Session) }))
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[store.PlaceJob]) error { return e.Place(ctx, job.Args.Session) }))
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[store.OrderJob]) error {
		m.ordered.Notify() // An order may take long, and must not be served twice at once.
		return nil
	}))
	client, err := m.db.NewRiver(&river.Config{
		Workers: workers, JobTimeout: jobLimit, RescueStuckJobsAfter: 2 * jobLimit, CompletedJobRetentionPeriod: time.Minute,
		Queues: map[string]river.QueueConfig{store.QueueOf(""): {MaxWorkers: workersPerQueue}, store.QueueOf(m.db.Host): {MaxWorkers: workersPerQueue}},
		// It would log every poll of an outage. A job's own errors are in its row.
		Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	select {
	case <-client.Stopped():
	case <-m.Lost():
	case <-time.After(riverStopLimit):
	}
	return nil
}
