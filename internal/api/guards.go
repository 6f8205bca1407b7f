package api

import (
	"context"

	"github.com/drover-sh/drover"
)

func (s *server) addGuardRoutes() {
	type resumeInput struct {
		Name string `path:"name"`
		Body *CallerBody
	}
	route(s, "resume", "POST /v1/sessions/{name}/resume", "Lift a pause and try now", overPathSession(drover.ScopeApprove),
		func(ctx context.Context, in *resumeInput) (drover.Session, error) {
			return s.Engine.Resume(ctx, in.Name, in.Body.caller(ctx))
		})
}
