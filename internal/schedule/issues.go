package schedule

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

// leftAlone reports whether a schedule's slots are not to be ticked here and now. Those that take issues belong
// to the host that has the checkout, and wait while an earlier one is still at it.
func (s *Service) leftAlone(state schedulerules.State) bool {
	_, busy := s.taking.Load(state.Key)
	return busy || state.Work.Host != "" && state.Work.Host != s.Engine.Cluster.Host()
}

// takeIssues serves a slot beside the other schedules, since a forge may be slow. It commits the slot only
// afterwards, which is safe since an issue is taken once however often it is seen.
func (s *Service) takeIssues(ctx context.Context, change schedulerules.Change) {
	s.taking.Store(change.Key, nil)
	s.takers.Go(func() {
		defer s.changed.Notify()
		defer s.taking.Delete(change.Key)
		var issues []drover.Issue
		request, err := s.requestOf(ctx, change)
		if request.ID = ""; err == nil { // Each task has an id of its own.
			as := identity.With(ctx, identity.Principal{Actor: change.Actor()})
			issues, err = s.issues.Take(as, drover.IssuesRequest{Label: change.Work.Issues, Request: request}, change.Name)
		}
		var input schedulerules.Input = schedulerules.Took{Issues: issues}
		if ctx.Err() != nil || store.IsAway(err) { // That uses up no try.
			_ = sleep.For(ctx, afterOthers)
			return
		} else if err != nil {
			s.Log.Warn("a schedule cannot take issues", "schedule", change.Name, "error", err)
			input = schedulerules.Refused{Cause: err.Error()}
		}
		s.mu.Lock()
		err = s.keep(ctx, change.Step(input, s.Engine.Now()))
		s.mu.Unlock()
		if err != nil && !errors.Is(err, errStale) && ctx.Err() == nil {
			s.Log.Error("cannot record a schedule's slot", "schedule", change.Name, "error", err)
			_ = sleep.For(ctx, afterFault)
		}
	})
}
