package review

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// retryEvery is the pause before a duty or a commit is tried again.
const retryEvery = time.Second

// A run is one open review.
type run struct {
	*Service
	id drover.ReviewID
	// done is closed when the driver has returned.
	done chan struct{}

	stepping sync.Mutex
	state    reviewrules.State
	changed  wakeup.Signal
	// waitsFor is why the forge last made the review wait.
	waitsFor   string
	waitsUntil time.Time
	// reaches name the steps under way that depend on a remote.
	reaches []string

	// gitting serialises the git work that several jobs would otherwise do at once.
	gitting    sync.Mutex
	patch      patch
	opened     *git.Repo
	openedWith []string
}

func (r *run) current() reviewrules.State {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	return r.state
}

// apply steps the review. If the commit fails, nothing has happened.
func (r *run) apply(ctx context.Context, input reviewrules.Input) error {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	next := reviewrules.Step(r.state, input, now())
	if reflect.DeepEqual(next, r.state) {
		return nil
	}
	if err := r.keep(ctx, next); err != nil {
		return err
	}
	r.state = next
	r.changed.Notify()
	return nil
}

// report applies the result of a duty, and tries again until it is committed.
func (r *run) report(ctx context.Context, input reviewrules.Input) {
	for ctx.Err() == nil && r.apply(ctx, input) != nil {
		pause(ctx)
	}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func pause(ctx context.Context) { _ = sleep.For(ctx, retryEvery) }

// A runningDuty is a duty under way.
type runningDuty struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// drive starts the duties that are due, and cancels those that no longer are. It waits for a cancelled
// duty and its processes to end before it starts a new one.
func (r *run) drive(ctx context.Context) {
	defer close(r.done)
	running := map[reviewrules.Duty]runningDuty{}
	for {
		state := r.current()
		due := state.Due()
		if ctx.Err() != nil {
			due = nil
		}
		for duty, e := range running {
			if !slices.Contains(due, duty) {
				e.cancel()
				<-e.done
				delete(running, duty)
			}
		}
		if ctx.Err() != nil || !state.Open() && r.retire() {
			return
		}
		for _, duty := range due {
			if _, begun := running[duty]; !begun {
				running[duty] = r.begin(ctx, duty)
			}
		}
		var late <-chan time.Time
		if deadline := state.Deadline(); !deadline.IsZero() {
			late = time.After(min(time.Until(deadline), retryEvery)) // Timers stop while the machine sleeps, so check often.
		}
		select {
		case <-late:
			r.report(ctx, reviewrules.Alarm{})
		case <-r.changed:
		case <-ctx.Done():
		}
	}
}

// retire removes the run of a review that has ended. It reports false if a resume reopened the review
// first.
func (r *run) retire() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current().Open() {
		return false
	}
	if delete(r.runs, r.id); r.current().Final() {
		r.forget(r.id)
	}
	return true
}

func (r *run) begin(ctx context.Context, duty reviewrules.Duty) runningDuty {
	ctx, cancel := context.WithCancel(ctx)
	e := runningDuty{cancel, make(chan struct{})}
	go func() {
		defer close(e.done)
		for ; ctx.Err() == nil; pause(ctx) {
			if state := r.current(); slices.Contains(state.Due(), duty) {
				r.attempt(ctx, state, duty)
			}
		}
	}()
	return e
}

func (r *run) attempt(ctx context.Context, state reviewrules.State, duty reviewrules.Duty) {
	sender := state.Spec.Sender
	ctx = identity.With(ctx, identity.Principal{Actor: sender.Actor, Token: sender.Token, ExpiresAt: sender.ExpiresAt})
	ctx = git.Watch(ctx, r.watchRemote)
	var result reviewrules.Input
	var failed reviewrules.Failed
	d, err := r.newExecutor(ctx, state)
	err = cmp.Or(err, r.checkToken(ctx, sender.Token))
	switch duty := duty.(type) {
	case reviewrules.Work:
		if failed.Message = duty.Message; err == nil {
			result, err = d.work(ctx, state.Job(duty.Message))
		}
	case reviewrules.Operation:
		if failed.Phase = duty.Phase; duty.Phase == reviewrules.Tidying {
			result, err = d.tidy(git.Hurry(ctx))
		} else if err == nil {
			result, err = d.operate(ctx)
		}
	}
	switch {
	case ctx.Err() != nil:
	case passes(err):
		r.Log.Warn("a review waits for the engine", "review", r.id, "error", err)
	case err != nil:
		failed.Detail = d.mask(err.Error())
		r.report(ctx, failed)
	default:
		r.report(ctx, result)
	}
}

func (r *run) watchRemote(ctx context.Context, doing string) (context.Context, func()) {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	r.reaches = append(r.reaches, doing)
	return ctx, func() {
		r.stepping.Lock()
		defer r.stepping.Unlock()
		i := slices.Index(r.reaches, doing)
		r.reaches = slices.Delete(r.reaches, i, i+1)
	}
}

// checkToken keeps a review from verifying, pushing and posting for a revoked token.
func (r *run) checkToken(ctx context.Context, token drover.TokenID) error {
	if token == "" {
		return nil
	}
	stands, err := r.Store.TokenStands(ctx, token)
	if err == nil && !stands {
		return errors.New("the token that started it was revoked")
	}
	return problem.Store(err)
}

// passes reports whether an error is a passing trouble of the engine, which must not fail the review.
func passes(err error) bool {
	return problem.Is(err, drover.ProblemStoreUnavailable) || problem.Is(err, drover.ProblemShuttingDown)
}
