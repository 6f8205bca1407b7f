package api

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
)

// Taking an issue posts on it with the host's own login, so the scope send is not enough for it.
func (s *server) addIssueRoutes() {
	route(s, "send-issues", "POST /v1/issues", "Make tasks from issues", overDaemon(drover.ScopeApprove),
		func(ctx context.Context, in *struct{ Body drover.IssuesRequest }) ([]drover.Issue, error) {
			if !identity.From(ctx).Reach(drover.ScopeSend).All {
				return nil, problem.New(drover.ProblemForbidden, "Each issue becomes a message, so this needs the scope send too; use a token that has both.")
			}
			in.Body.Request.Caller = trusted(ctx, in.Body.Request.Caller)
			return s.Issues.Take(ctx, in.Body, "")
		})
}
