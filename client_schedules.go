package drover

import (
	"context"
	"net/http"
)

// AddSchedule returns once the schedule is on disk. Adding the very same one
// again only renews the environment that its runs get.
func (c *Client) AddSchedule(ctx context.Context, request ScheduleRequest) (Schedule, error) {
	request.Request.Caller = c.callerOr(request.Request.Caller)
	return call[Schedule](ctx, c, http.MethodPost, "/v1/schedules", request)
}

// Schedules returns all schedules, sorted by name.
func (c *Client) Schedules(ctx context.Context) ([]Schedule, error) {
	return call[[]Schedule](ctx, c, http.MethodGet, "/v1/schedules", nil)
}

// Schedule returns a schedule as it is now.
func (c *Client) Schedule(ctx context.Context, name string) (Schedule, error) {
	return call[Schedule](ctx, c, http.MethodGet, schedulePath(name), nil)
}

// PauseSchedule keeps a schedule from starting runs. A run that is open goes on.
func (c *Client) PauseSchedule(ctx context.Context, name string) (Schedule, error) {
	return call[Schedule](ctx, c, http.MethodPost, schedulePath(name)+"/pause", nil)
}

// ResumeSchedule lets a schedule go on from its next slot. A one-off schedule whose time has passed runs
// now.
func (c *Client) ResumeSchedule(ctx context.Context, name string) (Schedule, error) {
	return call[Schedule](ctx, c, http.MethodPost, schedulePath(name)+"/resume", nil)
}

// RemoveSchedule removes a schedule, and returns it as it last was. A run that is open goes on.
func (c *Client) RemoveSchedule(ctx context.Context, name string) (Schedule, error) {
	return call[Schedule](ctx, c, http.MethodDelete, schedulePath(name), nil)
}

func schedulePath(name string) string { return "/v1/schedules/" + pathSegment(name) }
