package drover

import (
	"cmp"
	"context"
	"net/http"
)

// StartReview returns once the review is on disk. It goes on in the daemon.
func (c *Client) StartReview(ctx context.Context, request ReviewRequest) (Review, error) {
	request.ID, request.Caller = cmp.Or(request.ID, NewReviewID()), c.callerOr(request.Caller)
	return call[Review](ctx, c, http.MethodPost, "/v1/reviews", request)
}

// Review returns a review as it is now.
func (c *Client) Review(ctx context.Context, id ReviewID) (Review, error) {
	return call[Review](ctx, c, http.MethodGet, reviewPath(id), nil)
}

// WaitForReview returns a review once it has a verdict. Ending ctx leaves it running.
func (c *Client) WaitForReview(ctx context.Context, id ReviewID) (Review, error) {
	return call[Review](ctx, c, http.MethodGet, reviewPath(id)+"?wait=true", nil)
}

// StopReview ends a review with its agents and its verify command.
func (c *Client) StopReview(ctx context.Context, id ReviewID) (Review, error) {
	return call[Review](ctx, c, http.MethodPost, reviewPath(id)+"/stop", nil)
}

// ResumeReview carries on a review that was stopped, was halted or had no verdict, without redoing
// finished work. The limits in raise are new totals.
func (c *Client) ResumeReview(ctx context.Context, id ReviewID, raise Budget) (Review, error) {
	return call[Review](ctx, c, http.MethodPost, reviewPath(id)+"/resume", struct {
		Caller *Caller `json:"caller,omitempty"`
		Budget Budget  `json:"budget,omitzero"`
	}{c.caller, raise})
}

func reviewPath(id ReviewID) string { return "/v1/reviews/" + pathSegment(string(id)) }
