package api

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

// A schedule outlasts any token and opens sessions of its own naming, so only an
// admin may change one.
func (s *server) addScheduleRoutes() {
	route(s, "add-schedule", "POST /v1/schedules", "Add a schedule", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *struct{ Body drover.ScheduleRequest }) (drover.Schedule, error) {
			in.Body.Request.Caller = trusted(ctx, in.Body.Request.Caller)
			return s.Schedules.Add(ctx, in.Body)
		})

	route(s, "list-schedules", "GET /v1/schedules", "List the schedules", overDaemon(drover.ScopeRead),
		func(ctx context.Context, _ *struct{}) ([]drover.Schedule, error) { return s.Schedules.List(ctx) })

	type named struct {
		Name string `path:"name" doc:"A schedule's name"`
	}
	route(s, "get-schedule", "GET /v1/schedules/{name}", "Read a schedule", overDaemon(drover.ScopeRead),
		func(ctx context.Context, in *named) (drover.Schedule, error) {
			return s.Schedules.Schedule(ctx, in.Name)
		})

	steer := func(id, pattern, summary string, input schedulerules.Input) {
		route(s, id, pattern, summary, overDaemon(drover.ScopeAdmin),
			func(ctx context.Context, in *named) (drover.Schedule, error) {
				return s.Schedules.Steer(ctx, in.Name, input)
			})
	}
	steer("pause-schedule", "POST /v1/schedules/{name}/pause", "Keep a schedule from starting runs", schedulerules.Pause{})
	steer("resume-schedule", "POST /v1/schedules/{name}/resume", "Have a schedule go on", schedulerules.Resume{})
	steer("remove-schedule", "DELETE /v1/schedules/{name}", "Remove a schedule", schedulerules.Remove{})
}
