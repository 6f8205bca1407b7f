// Package prune removes old sessions and reviews. It looks for them beside the
// engine, and deletes in small steps between the engine's decisions, each of which
// asks again whether anything has come to need them.
package prune

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/ops/prune/retention"
	"github.com/drover-sh/drover/internal/schedule/moment"
	"github.com/drover-sh/drover/internal/store"
)

// A Service prunes for one caller at a time.
type Service struct {
	engine.Deps
	mu          sync.Mutex
	closeUnused engine.Route[closeOrder, bool]
	// catchUp brings the records of this host's tasks up to date.
	catchUp func(context.Context) error
}

// New returns a service that prunes the store only when it is asked to.
func New(deps engine.Deps, catchUp func(context.Context) error) *Service {
	s := &Service{Deps: deps, catchUp: catchUp}
	s.closeUnused = engine.NewRoute(deps.Engine, "close-unused", engine.WithoutCaller(s.closeUnusedHere))
	return s
}

// A run is one request being served.
type run struct {
	*Service
	drover.PruneReport
	closesIdle bool
	actor      drover.Actor
	// needs are as they were at the start.
	needs reasons
}

// Prune leaves the store sound wherever it is cut off.
func (s *Service) Prune(ctx context.Context, request drover.PruneRequest) (drover.PruneReport, error) {
	age, err := moment.Duration(request.OlderThan)
	if err != nil {
		return drover.PruneReport{}, problem.Invalid(err)
	} else if err := s.catchUp(ctx); err != nil {
		return drover.PruneReport{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r := &run{Service: s, closesIdle: request.Idle, actor: identity.From(ctx).Actor, PruneReport: drover.PruneReport{
		Before: s.Engine.Now().Add(-age), DryRun: request.DryRun, Sessions: []string{}, Reviews: []drover.ReviewID{}, Kept: []drover.Spared{},
	}}
	err = r.prune(ctx)
	if !r.DryRun {
		s.Log.Info("pruned", "sessions", len(r.Sessions), "reviews", len(r.Reviews), "actor", r.actor, "error", err)
	}
	return r.PruneReport, problem.Store(err)
}

func (r *run) prune(ctx context.Context) (err error) {
	size, sizeErr := r.Store.Size(ctx)
	names, namesErr := r.Store.OldNames(ctx, r.Before)
	oldReviews, otherReviews, reviewsErr := r.Store.ReviewsAround(ctx, r.Before)
	schedules, schedulesErr := r.Store.Schedules(ctx)
	followers, followersErr := r.Store.Followers(ctx, r.Before)
	tasks, tasksErr := r.Store.LiveTasks(ctx)
	if err := errors.Join(tasksErr, sizeErr, namesErr, reviewsErr, schedulesErr, followersErr); err != nil {
		return err
	}
	r.BytesBefore = size
	if r.needs, err = bySession(ctx, r.Store, retention.NeedsOf(schedules, otherReviews, followers).WithTasks(tasks)); err != nil {
		return err
	}

	// A message names its review, and a review its workers, so they go in that order.
	workers, err := r.pruneSessions(ctx, names)
	if err != nil {
		return err
	}
	for _, state := range oldReviews {
		if err := r.pruneReview(ctx, state); err != nil {
			return err
		}
	}
	if _, err := r.pruneSessions(ctx, r.freed(workers)); err != nil {
		return err
	}

	if r.Clones, err = r.pruneClones(ctx, r.Before, r.DryRun); err != nil {
		return err
	}

	if !r.DryRun {
		r.Warning = r.shrink(ctx)
	}
	r.BytesAfter, err = r.Store.Size(ctx)
	return err
}

// shrink returns a warning, since what it cannot give back is used again anyway.
func (r *run) shrink(ctx context.Context) string {
	err := r.Store.Shrink(ctx)
	if errors.Is(err, store.ErrNeedsRewrite) {
		if working, _ := r.Engine.Working(); working {
			return "This store must be rewritten once before it can shrink; prune again while no work is open."
		}
		err = r.Store.Rewrite(ctx)
	}
	if err != nil {
		return fmt.Sprintf("The store could not shrink (%v); drover will reuse the free space in it.", err)
	}
	return ""
}
