package api

import (
	"context"

	"github.com/drover-sh/drover"
)

func (s *server) addHostRoutes() {
	route(s, "list-hosts", "GET /v1/hosts", "List the fleet's hosts", overDaemon(drover.ScopeRead),
		func(ctx context.Context, _ *struct{}) ([]drover.Host, error) { return s.Engine.Cluster.Hosts(ctx) })

	drain := func(on bool) func(context.Context, *nameInput) (drover.Host, error) {
		return func(ctx context.Context, in *nameInput) (drover.Host, error) {
			return s.Engine.Cluster.DrainHost(ctx, in.Name, on)
		}
	}
	route(s, "drain-host", "POST /v1/hosts/{name}/drain", "Keep new sessions from a host", overDaemon(drover.ScopeAdmin), drain(true))
	route(s, "resume-host", "POST /v1/hosts/{name}/resume", "Let a host take new sessions again", overDaemon(drover.ScopeAdmin), drain(false))
	route(s, "retire-host", "POST /v1/hosts/{name}/retire", "End the work that waits for a host which is away", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *nameInput) (drover.Host, error) {
			return s.Engine.Cluster.RetireHost(ctx, in.Name)
		})
}
