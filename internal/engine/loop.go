package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

const (
	maxBatch = 256
	// mostConflicts bounds how often a batch is run again because of other hosts' commits.
	mostConflicts = 32
	// recheckEvery bounds how late the loop notices changes that no timer reports: the machine slept, the
	// clock was set, the config changed or the disk has room again.
	recheckEvery = time.Second
	// shutdownLimit is how long agents get to end. What they report later is not stored.
	shutdownLimit = 10 * time.Second
)

// A job is one decision for the loop. It may be run more than once. It must return its error,
// if any, before it changes anything, or else mark the batch as spoiled.
type job struct {
	run func(b *batch) error
	// isReport is set on a job that reports what has already happened. It cannot be
	// refused, so it is run again until its commit succeeds.
	isReport bool
	actor    drover.Actor
	done     chan error
}

// A prerequisite is the error of a job that first needs something slow to be done. It is called
// off the loop, and the job is then run again. release is called when the job is over.
type prerequisite func(ctx context.Context) (release func(), err error)

func (prerequisite) Error() string { return "the job has a prerequisite" }

// decide runs a caller's job and returns once its changes are on disk. Once the loop has taken the job,
// decide waits even if ctx ends, so that it reports what really happened.
func (e *Engine) decide(ctx context.Context, run func(b *batch) error) error {
	var releases []func()
	defer func() {
		for _, release := range releases {
			release()
		}
	}()
	for {
		err := e.submit(ctx, &job{run: run, actor: identity.From(ctx).Actor, done: make(chan error, 1)})
		meet, unmet := errors.AsType[prerequisite](err)
		if !unmet {
			return err
		}
		release, err := meet(ctx)
		if err != nil {
			return err
		}
		releases = append(releases, release)
	}
}

// report is decide for something that has already happened.
func (e *Engine) report(ctx context.Context, run func(b *batch) error) error {
	return e.submit(ctx, reportJob(run))
}

func (e *Engine) submit(ctx context.Context, j *job) error {
	select {
	case e.jobs <- j:
		return <-j.done
	case <-e.stopped:
		return e.Cluster.errStopped()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run takes up the work that the last daemon left, and decides until ctx ends.
// It then ends every agent, and leaves their work open for the next daemon.
func (e *Engine) Run(ctx context.Context) {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	backlog := e.process(work, []*job{reportJob(takeUp)})

	timer := time.NewTimer(recheckEvery)
	shutdown, deadline := ctx.Done(), (<-chan time.Time)(nil)
	for over := false; !over; {
		e.arm(timer)
		select {
		case j := <-e.jobs:
			backlog = e.gather(append(backlog, j))
		case <-timer.C:
			e.table.offerDue = true
		case <-e.nudged:
			e.table.offerDue = true
		case <-shutdown:
			e.shuttingDown, shutdown, deadline = true, nil, time.After(shutdownLimit)
			backlog = append(backlog, reportJob(suspend))
		case <-deadline:
			over = true
		}
		backlog = e.process(work, backlog)
		// If the store fails, waiting for the agents would save nothing.
		over = over || e.shuttingDown && (len(e.runners)+len(e.folderOps) == 0 || len(backlog) > 0)
	}
	if len(e.runners)+len(e.folderOps)+len(backlog) == 0 {
		e.Cluster.leave(work)
	}
	for _, j := range backlog {
		j.done <- problem.ShuttingDown()
	}
	close(e.stopped)
	e.watchers.hear(store.ChangeNotice{Anything: true}) // Whoever looks now finds that the engine has stopped.
	abandon()
	e.running.Wait()
}

func reportJob(run func(b *batch) error) *job {
	return &job{run: run, isReport: true, done: make(chan error, 1)}
}

func takeUp(b *batch) error {
	b.startFeatures()
	b.stepAll(session.Restarted{})
	b.Cluster.catchUp(b)
	for name := range b.table.sessions {
		b.look(name)
	}
	b.table.offerDue = true
	return nil
}

func suspend(b *batch) error {
	b.stepAll(session.Suspend{})
	return nil
}

// arm sets the timer, or stops it if there is nothing to wake for.
func (e *Engine) arm(timer *time.Timer) {
	next := e.table.nextWake()
	switch {
	case e.storeFails:
		// A deadline that has passed would otherwise be tried without a pause.
		timer.Reset(recheckEvery)
	case !next.IsZero():
		timer.Reset(min(next.Sub(e.Now()), recheckEvery))
	case len(e.table.strays) > 0:
		timer.Reset(recheckEvery)
	default:
		timer.Stop()
	}
}

// gather adds the jobs that arrived during the last commit, to share the next.
func (e *Engine) gather(jobs []*job) []*job {
	for len(jobs) < maxBatch {
		select {
		case j := <-e.jobs:
			jobs = append(jobs, j)
		default:
			return jobs
		}
	}
	return jobs
}

// process runs jobs as one batch. It returns those that must run again.
func (e *Engine) process(ctx context.Context, jobs []*job) (backlog []*job) {
	results, skip := make([]error, len(jobs)), map[*job]bool{}
	err := errSpoiled
	for locked, conflicts := !e.takenUp, 0; errors.Is(err, errSpoiled) || isConflict(err) && conflicts < mostConflicts; {
		if err = e.runBatch(ctx, locked, jobs, results, skip); isConflict(err) {
			conflicts++
			locked = locked || errors.Is(err, store.ErrNeedsLock)
			clear(skip) // A job may have failed for what was out of date.
		}
	}
	// A database that is away would fill the log with one error.
	if err != nil && (!e.storeFails || !store.IsAway(err)) {
		e.opts.Log.Error("commit failed", "error", err)
	}
	e.storeFails, e.takenUp = err != nil, e.takenUp || err == nil
	if working := len(e.table.working)+len(e.table.pools)+len(e.table.busy) > 0; e.working.Swap(working) != working {
		e.workChanged.Notify()
	}

	for i, j := range jobs {
		switch {
		case err == nil:
			j.done <- results[i]
		case j.isReport:
			backlog = append(backlog, j)
		default:
			// Even an answer that wrote nothing may rest on what was undone.
			j.done <- problem.Store(err)
		}
	}
	return slices.Clip(backlog)
}

var errSpoiled = errors.New("a job has spoiled the batch")

func isConflict(err error) bool {
	return errors.Is(err, store.ErrStale) || errors.Is(err, store.ErrNeedsLock)
}

// runBatch fills in the jobs' results. If one of them spoils the batch, it adds that to skip.
func (e *Engine) runBatch(ctx context.Context, locked bool, jobs []*job, results []error, skip map[*job]bool) error {
	tx, err := e.opts.Store.Begin(ctx, locked)
	if err != nil {
		e.newBatch(ctx, &store.Tx{}).noteCommit(err)
		return err
	}
	defer tx.Rollback()
	b := e.newBatch(ctx, tx)
	defer b.release()
	if e.Cluster.begin(b); e.takenUp {
		e.Cluster.catchUp(b)
	}
	e.table.recheck(b.at)
	for i, j := range jobs {
		if skip[j] {
			continue
		}
		if !j.isReport {
			b.offerToOlderWork()
		}
		b.actor, b.changes.Answers = j.actor, b.changes.Answers || !j.isReport
		if results[i] = j.run(b); tx.WantsLock() {
			b.undo()
			return store.ErrNeedsLock
		} else if b.spoiled {
			skip[j] = true
			b.undo()
			return errSpoiled
		}
		b.actor = ""
		b.offerSlots()
	}
	b.offerSlots()
	b.rejectUnplaceable()
	b.trimIdleAgents()
	b.beforeCommit()
	b.recordTransitions()
	e.Cluster.finish(b)
	if err = b.fault; err == nil || tx.WantsLock() {
		err = e.opts.Store.Commit(ctx, b.changes)
	}
	if b.noteCommit(err); err != nil {
		b.undo()
		return err
	}
	b.perform()
	return nil
}
