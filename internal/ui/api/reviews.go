package api

import (
	"cmp"
	"context"

	"github.com/drover-sh/drover"
)

// ResumeReviewBody is the optional body of a review's resume.
type ResumeReviewBody struct {
	CallerBody
	Budget drover.Budget `json:"budget,omitzero" doc:"New totals"`
}

// A review opens sessions of its own naming, so it is beyond any limited grant.
func (s *server) addReviewRoutes() {
	route(s, "start-review", "POST /v1/reviews", "Start a review", overDaemon(drover.ScopeSend),
		func(ctx context.Context, in *struct{ Body drover.ReviewRequest }) (drover.Review, error) {
			in.Body.Caller = trusted(ctx, in.Body.Caller)
			return s.Reviews.Start(ctx, in.Body)
		})

	type readInput struct {
		ID   string `path:"id" doc:"A review's id, or a unique prefix of it"`
		Wait bool   `query:"wait" doc:"Return at the verdict"`
	}
	route(s, "get-review", "GET /v1/reviews/{id}", "Read a review", overDaemon(drover.ScopeRead),
		func(ctx context.Context, in *readInput) (drover.Review, error) {
			if !in.Wait {
				return s.Reviews.Review(ctx, in.ID)
			}
			return leased(ctx, s, s.Reviews.Wait, in.ID)
		})

	type stopInput struct {
		ID string `path:"id" doc:"A review's id, or a unique prefix of it"`
	}
	route(s, "stop-review", "POST /v1/reviews/{id}/stop", "Stop a review, in a way that a resume can undo", overDaemon(drover.ScopeSend),
		func(ctx context.Context, in *stopInput) (drover.Review, error) { return s.Reviews.Stop(ctx, in.ID) })

	type resumeInput struct {
		ID   string `path:"id" doc:"A review's id, or a unique prefix of it"`
		Body *ResumeReviewBody
	}
	route(s, "resume-review", "POST /v1/reviews/{id}/resume", "Take a review up, or raise its budget", overDaemon(drover.ScopeApprove),
		func(ctx context.Context, in *resumeInput) (drover.Review, error) {
			body := cmp.Or(in.Body, &ResumeReviewBody{})
			return s.Reviews.Resume(ctx, in.ID, body.caller(ctx), body.Budget)
		})
}

func (s *server) status(ctx context.Context, all bool) (drover.Status, error) {
	status, err := s.Engine.Status(ctx, all, readable(ctx))
	if err == nil {
		status.Tasks, err = s.Tasks.Of(ctx, status.Sessions...)
	}
	if err == nil && readable(ctx).All {
		if status.Reviews, err = s.Reviews.List(ctx, all); err == nil {
			err = s.Tasks.Claim(ctx, status.Reviews, status.Tasks)
		}
		if s.Warnings != nil {
			status.Warnings = s.Warnings()
		}
	}
	return status, err
}
