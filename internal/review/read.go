package review

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/store"
)

// EndedInList is how many ended reviews a short list has.
const EndedInList = 5

var reviewIDs = engine.IDForm{
	Start: drover.ReviewIDPrefix, Random: len(drover.NewReviewID()) - len(drover.ReviewIDPrefix),
	Missing: func(ref string) error {
		return problem.New(drover.ProblemNotFound, "No review has the id %.40q; `drover status --all` lists them.", ref)
	},
}

func (s *Service) find(ctx context.Context, ref string) (reviewrules.State, error) {
	id, err := reviewIDs.Find(ctx, ref, s.Store.ReviewIDs)
	if err != nil {
		return reviewrules.State{}, err
	}
	state, err := s.Store.Review(ctx, drover.ReviewID(id))
	return state, problem.Store(err)
}

// Review returns the review whose id starts with ref.
func (s *Service) Review(ctx context.Context, ref string) (drover.Review, error) {
	state, err := s.find(ctx, ref)
	if err != nil {
		return drover.Review{}, err
	}
	return s.view(ctx, state)
}

func (s *Service) viewAfter(ctx context.Context, id drover.ReviewID, err error) (drover.Review, error) {
	if err != nil {
		return drover.Review{}, err
	}
	return s.Review(ctx, string(id))
}

// Wait returns a review, or the one that took its place, once that has a verdict.
func (s *Service) Wait(ctx context.Context, ref string) (drover.Review, error) {
	changed, stop := s.Engine.Watch(store.TopicReviews)
	defer stop()
	for {
		state, err := s.find(ctx, ref)
		if err != nil {
			return drover.Review{}, err
		}
		if ref = string(cmp.Or(state.Next, state.ID)); state.Next != "" {
			continue
		} else if !state.Open() {
			return s.view(ctx, state)
		}
		next := changed
		if r := s.running(state.ID); r != nil {
			next = r.done
		}
		select {
		case <-next:
		case <-s.life.Done():
		case <-ctx.Done():
			return drover.Review{}, ctx.Err()
		}
		if s.life.Err() != nil {
			return drover.Review{}, problem.ShuttingDown()
		}
	}
}

// List returns the open reviews and the latest of the rest, or all, without their logs.
func (s *Service) List(ctx context.Context, all bool) ([]drover.Review, error) {
	ended := EndedInList
	if all {
		ended = math.MaxInt32
	}
	return s.list(ctx, time.Time{}, ended)
}

// Since is [Service.List] for those that were at work at or after a time.
func (s *Service) Since(ctx context.Context, since time.Time) ([]drover.Review, error) {
	return s.list(ctx, since, math.MaxInt32)
}

func (s *Service) list(ctx context.Context, since time.Time, ended int) ([]drover.Review, error) {
	states, err := s.Store.Reviews(ctx, since, ended)
	if err != nil {
		return nil, problem.Store(err)
	}
	views := make([]drover.Review, len(states))
	for i, state := range states {
		if views[i], err = s.view(ctx, state); err != nil {
			return nil, err
		}
		views[i].Log = []drover.ReviewStep{}
	}
	return views, nil
}

func (s *Service) view(ctx context.Context, state reviewrules.State) (drover.Review, error) {
	view := state.View()
	spent, err := s.Store.ReviewSpent(ctx, state.ID)
	if err != nil {
		return view, problem.Store(err)
	}
	view.Usage = spent.Usage
	for i, worker := range view.Workers {
		if worker.State != drover.WorkerRunning && worker.State != drover.WorkerWaiting {
			continue
		}
		// Its message may be about to be sent.
		if message, err := s.Engine.Message(ctx, string(worker.Message)); err == nil {
			view.Workers[i].Wait, view.Workers[i].Usage = message.Wait, message.Usage
		}
	}
	if r := s.running(state.ID); r != nil && view.Open() {
		view.Activity += drover.OptionalText(r.describeWait())
	} else if view.Open() && state.Host != s.Engine.Cluster.Host() && !engine.IsElsewhere(s.Engine.Cluster.OnlyOn(ctx, state.Host)) {
		view.Activity += drover.OptionalText(" (waits for host " + state.Host + ", which is away)")
	}
	return view, nil
}

func (r *run) describeWait() string {
	r.stepping.Lock()
	defer r.stepping.Unlock()
	if len(r.reaches) > 0 {
		return " (" + r.reaches[0] + ")"
	}
	if !r.waitsUntil.After(time.Now()) {
		return ""
	}
	return " (waits until " + r.waitsUntil.Local().Format(time.TimeOnly) + ": " + r.waitsFor + ")"
}
