package drover

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Report says what happened since a time. The zero time means 24 hours ago.
func (c *Client) Report(ctx context.Context, since time.Time) (Recap, error) {
	path := "/v1/report"
	if !since.IsZero() {
		path += "?since=" + url.QueryEscape(since.UTC().Format(time.RFC3339Nano))
	}
	return call[Recap](ctx, c, http.MethodGet, path, nil)
}

// Dismiss takes the needs about a message, a session, a review, an approval, a schedule
// or an account off the report, and returns them.
func (c *Client) Dismiss(ctx context.Context, name string) ([]Need, error) {
	return call[[]Need](ctx, c, http.MethodPost, "/v1/needs/"+url.PathEscape(name)+"/dismiss", nil)
}

// OpenPage has the daemon serve its web page, and returns a link that signs one browser in.
func (c *Client) OpenPage(ctx context.Context) (PageLink, error) {
	return call[PageLink](ctx, c, http.MethodPost, "/v1/ui/open", nil)
}

// ClosePage stops serving the page and signs every browser out. It returns the
// tokens that this revoked.
func (c *Client) ClosePage(ctx context.Context) ([]Token, error) {
	return call[[]Token](ctx, c, http.MethodPost, "/v1/ui/close", nil)
}
