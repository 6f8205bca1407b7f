package drover

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// Notifications returns the latest deliveries and every pending one, oldest
// first. With all it returns every one that is kept.
func (c *Client) Notifications(ctx context.Context, all bool) ([]Delivery, error) {
	return call[[]Delivery](ctx, c, http.MethodGet, "/v1/notifications?all="+strconv.FormatBool(all), nil)
}

// TestNotifications tries a target once, or every target if the name is empty,
// and returns how that went.
func (c *Client) TestNotifications(ctx context.Context, target string) ([]Delivery, error) {
	return call[[]Delivery](ctx, c, http.MethodPost, "/v1/notifications/test?target="+url.QueryEscape(target), nil)
}
