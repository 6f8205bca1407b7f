package drover

import (
	"context"
	"net/http"
)

// CreateToken returns a new token with its Secret, which is never given again.
func (c *Client) CreateToken(ctx context.Context, request TokenRequest) (Token, error) {
	return call[Token](ctx, c, http.MethodPost, "/v1/tokens", request)
}

// Tokens returns every token's record, oldest first.
func (c *Client) Tokens(ctx context.Context) ([]Token, error) {
	return call[[]Token](ctx, c, http.MethodGet, "/v1/tokens", nil)
}

// RevokeToken ends a token, its open requests and the work that it sent.
func (c *Client) RevokeToken(ctx context.Context, id TokenID) (Token, error) {
	return call[Token](ctx, c, http.MethodPost, "/v1/tokens/"+pathSegment(string(id))+"/revoke", nil)
}
