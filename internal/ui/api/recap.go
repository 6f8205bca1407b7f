package api

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
)

// A Page is the daemon's web page.
type Page interface {
	Open(ctx context.Context) (drover.PageLink, error)
	Close(ctx context.Context) ([]drover.Token, error)
}

func (s *server) addRecapRoutes() {
	type reportInput struct {
		Since time.Time `query:"since" doc:"When the period begins; by default, 24 hours ago"`
	}
	route(s, "get-report", "GET /v1/report", "Say what happened, and what needs a person", overDaemon(drover.ScopeRead),
		func(ctx context.Context, in *reportInput) (drover.Recap, error) { return s.Recaps.Recap(ctx, in.Since) })

	type dismissInput struct {
		Name string `path:"name" doc:"A task, message, session, review, approval, schedule or account"`
	}
	route(s, "dismiss-needs", "POST /v1/needs/{name}/dismiss", "Take the needs about something off the report", overDaemon(drover.ScopeApprove),
		func(ctx context.Context, in *dismissInput) ([]drover.Need, error) {
			return s.Recaps.Dismiss(ctx, in.Name)
		})

	route(s, "open-page", "POST /v1/ui/open", "Serve the web page, and make a link that signs one browser in", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, _ *struct{}) (drover.PageLink, error) { return s.Page.Open(ctx) })

	route(s, "close-page", "POST /v1/ui/close", "Stop serving the web page, and sign every browser out", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, _ *struct{}) ([]drover.Token, error) {
			revoked, err := s.Page.Close(context.WithoutCancel(ctx))
			for _, token := range revoked {
				s.leases.revoke(token.ID)
			}
			return revoked, err
		})
}
