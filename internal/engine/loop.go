package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

const (
	maxBatch = 256
	// recheckEvery bounds how late the loop notices what no timer tells it: a
	// sleep, a set clock, a changed config, room on the disk.
	recheckEvery = time.Second
	// shutdownLimit is how long agents get to end before their last words are lost.
	shutdownLimit = 10 * time.Second
)

// A job is one decision for the loop. It must return its error, if any, before
// it changes anything.
type job struct {
	run func(b *batch) error
	// news is set on a job that reports what has already happened. It cannot be
	// refused, so it is run again until its commit succeeds.
	isReport bool
	actor    drover.Actor
	done     chan error
}

// decide runs a caller's job and returns once its changes are on disk. It does
// not give up on a job that the loop has taken, so its answer is always true.
func (e *Engine) decide(ctx context.Context, run func(b *batch) error) error {
	for release := func() {}; ; {
		err := e.submit(ctx, &job{run: run, actor: identity.From(ctx).Actor, done: make(chan error, 1)})
		release()
		unstaged, needed := errors.AsType[unstagedEnv](err)
		if !needed {
			return err
		}
		if release, err = e.envs.stage(ctx, unstaged.session, unstaged.env); err != nil {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			e.warnOfStore(err)
			return ErrStore(err)
		}
	}
}

// report is decide for news.
func (e *Engine) report(ctx context.Context, run func(b *batch) error) error {
	return e.submit(ctx, &job{run: run, isReport: true, done: make(chan error, 1)})
}

func (e *Engine) submit(ctx context.Context, j *job) error {
	select {
	case e.jobs <- j:
		return <-j.done
	case <-e.stopped:
		return e.errStopped()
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
		// With a store that fails, waiting would not save the agents' last words.
		over = over || e.shuttingDown && (len(e.runners)+len(e.folderOps) == 0 || len(backlog) > 0)
	}
	if e.opts.Fleet != nil && len(e.runners)+len(e.folderOps)+len(backlog) == 0 {
		e.process(work, []*job{reportJob(leave)}) // If that fails, the lease runs out.
	}

	for _, j := range backlog {
		j.done <- ErrShuttingDown()
	}
	close(e.stopped)
	abandon()
	e.running.Wait()
}

func reportJob(run func(b *batch) error) *job {
	return &job{run: run, isReport: true, done: make(chan error, 1)}
}

func takeUp(b *batch) error {
	b.stepAll(session.Restarted{})
	if b.turn != nil {
		b.catchUp()
		for _, state := range b.table.all() {
			b.look(state.Name)
		}
		b.table.offerDue = true
	}
	return nil
}

func suspend(b *batch) error {
	b.stepAll(session.Suspend{})
	return nil
}

// arm sets the timer, or stops it if there is nothing to wake for.
func (e *Engine) arm(timer *time.Timer) {
	now := e.now()
	next, waiting := e.table.nextWake(now)
	switch {
	case e.storeFails:
		// A deadline that has passed would otherwise be tried without a pause.
		timer.Reset(recheckEvery)
	case !next.IsZero():
		timer.Reset(min(next.Sub(now), recheckEvery))
	case waiting:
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
	results, err := e.runBatch(ctx, jobs)
	// A database that is away would fill the log with one error.
	if err != nil && (!e.storeFails || !store.IsAway(err)) {
		e.opts.Log.Error("commit failed", "error", err)
	}
	e.storeFails, e.takenUp = err != nil, e.takenUp || err == nil
	if working := len(e.table.working)+len(e.table.reviews) > 0; e.working.Swap(working) != working {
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
			j.done <- ErrStore(err)
		}
	}
	return slices.Clip(backlog)
}

func (e *Engine) runBatch(ctx context.Context, jobs []*job) (results []error, err error) {
	turn, err := e.takeTurn(ctx)
	if err != nil {
		e.newBatch(ctx, nil).noteCommit(err)
		return nil, err
	}
	b := e.newBatch(ctx, turn)
	defer b.release()
	if turn == nil {
		b.followClock() // The clocks of a fleet are taken to be right.
	} else if e.takenUp {
		b.catchUp()
	}
	results = make([]error, len(jobs))
	for i, j := range jobs {
		b.actor = j.actor
		results[i] = j.run(b)
		b.actor = ""
		b.offerSlots()
	}
	b.offerSlots()
	b.rejectUnplaceable()
	b.trimIdleAgents()
	b.fillOutbox()
	b.recordTransitions()
	b.finishTurn()

	if err = b.fault; err == nil {
		err = e.opts.Store.Commit(ctx, b.changes)
	} else {
		turn.Forgo()
	}
	if b.noteCommit(err); err != nil {
		b.undo()
		return nil, err
	}
	b.perform()
	return results, nil
}

// errStopped tells a daemon that is ending from a host that is to join again.
func (e *Engine) errStopped() error {
	if e.opts.Fleet != nil {
		select {
		case <-e.opts.Fleet.Severed():
			return ErrStore(store.ErrFenced)
		default:
		}
	}
	return ErrShuttingDown()
}

// ErrShuttingDown is the answer that has a client try the next daemon.
func ErrShuttingDown() error {
	return Problem(drover.ProblemShuttingDown, "The daemon is shutting down; try again in a moment.")
}
