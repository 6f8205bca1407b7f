package drover

import (
	"context"
	"net/http"
)

// SendIssues makes tasks from issues, and returns what became of each once that is on disk.
func (c *Client) SendIssues(ctx context.Context, request IssuesRequest) ([]Issue, error) {
	request.Request.Caller = c.callerOr(request.Request.Caller)
	return call[[]Issue](ctx, c, http.MethodPost, "/v1/issues", request)
}
