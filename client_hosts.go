package drover

import (
	"context"
	"net/http"
)

// Hosts returns the fleet's hosts by name. A daemon that is in no fleet has none.
func (c *Client) Hosts(ctx context.Context) ([]Host, error) {
	return call[[]Host](ctx, c, http.MethodGet, "/v1/hosts", nil)
}

// DrainHost keeps new sessions from a host, until [Client.ResumeHost].
func (c *Client) DrainHost(ctx context.Context, name string) (Host, error) {
	return call[Host](ctx, c, http.MethodPost, hostPath(name)+"/drain", nil)
}

// ResumeHost lets a host take new sessions again.
func (c *Client) ResumeHost(ctx context.Context, name string) (Host, error) {
	return call[Host](ctx, c, http.MethodPost, hostPath(name)+"/resume", nil)
}

// RetireHost gives up a host that is away. Its tasks that were pushed from a clone go on
// elsewhere, and its other sessions are closed.
func (c *Client) RetireHost(ctx context.Context, name string) (Host, error) {
	return call[Host](ctx, c, http.MethodPost, hostPath(name)+"/retire", nil)
}

func hostPath(name string) string { return "/v1/hosts/" + pathSegment(name) }
