package api

import (
	"context"

	"github.com/drover-sh/drover"
)

// Notifications quote every session and speak in the owner's name, so only admin will do.
func (s *server) addNotificationRoutes() {
	type listInput struct {
		All bool `query:"all" doc:"Every delivery that is kept, and not only the latest and the pending"`
	}
	route(s, "list-notifications", "GET /v1/notifications", "List what is pending, sent and failed", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *listInput) ([]drover.Delivery, error) {
			return s.Notifier.List(ctx, in.All)
		})

	type testInput struct {
		Target string `query:"target" doc:"A target's name; every target if empty"`
	}
	route(s, "test-notifications", "POST /v1/notifications/test", "Try targets once, and say how it went", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *testInput) ([]drover.Delivery, error) {
			return s.Notifier.Test(ctx, in.Target)
		})
}
