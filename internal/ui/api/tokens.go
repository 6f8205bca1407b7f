package api

import (
	"context"

	"github.com/drover-sh/drover"
)

func (s *server) addTokenRoutes() {
	route(s, "create-token", "POST /v1/tokens", "Make a token; only this reply has its secret", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *struct{ Body drover.TokenRequest }) (drover.Token, error) {
			return s.Tokens.Issue(ctx, in.Body)
		})

	route(s, "list-tokens", "GET /v1/tokens", "List every token's record", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, _ *struct{}) ([]drover.Token, error) { return s.Tokens.List(ctx) })

	type tokenInput struct {
		ID string `path:"id" doc:"A token's id, or a unique prefix of it"`
	}
	route(s, "revoke-token", "POST /v1/tokens/{id}/revoke", "End a token", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *tokenInput) (drover.Token, error) {
			// A caller who hangs up must not leave the token's streams open.
			token, err := s.Tokens.Revoke(context.WithoutCancel(ctx), in.ID)
			if err == nil {
				s.leases.revoke(token.ID)
			}
			return token, err
		})
}
