package tokens

import (
	"context"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
)

// List returns every token's record, oldest first.
func (s *Service) List(ctx context.Context) ([]drover.Token, error) {
	tokens, err := s.Store.Tokens(ctx)
	return append([]drover.Token{}, tokens...), problem.Store(err)
}

// Revoke ends the token whose id starts with ref, and the work that it sent.
func (s *Service) Revoke(ctx context.Context, ref string) (drover.Token, error) {
	token, err := s.find(ctx, ref)
	if err != nil || token.RevokedAt != nil {
		return token, err
	}
	err = s.Engine.Update(ctx, func(tx *engine.Tx) error {
		token.RevokedAt = new(tx.Now())
		keep(ctx, tx, token, "revoked")
		return tx.StepAll(session.TokenRevoked{ID: token.ID})
	})
	return token, err
}

func (s *Service) find(ctx context.Context, ref string) (drover.Token, error) {
	found, err := s.List(ctx)
	found = slices.DeleteFunc(found, func(token drover.Token) bool { return ref == "" || !strings.HasPrefix(string(token.ID), ref) })
	switch {
	case err != nil:
		return drover.Token{}, err
	case len(found) == 0:
		return drover.Token{}, problem.New(drover.ProblemNotFound, "No token has the id %.40q; `drover token list` shows them.", ref)
	case len(found) > 1:
		return drover.Token{}, problem.New(drover.ProblemConflict, "Several tokens' ids start with %q; give more of it.", ref)
	}
	return found[0], nil
}

func keep(ctx context.Context, tx *engine.Tx, token drover.Token, change string) {
	tx.Changes().Tokens[token.ID] = token
	tx.Record(drover.Event{Type: drover.EventToken, Actor: identity.From(ctx).Actor, Rule: change, Text: string(token.ID) + " " + token.Holder})
}
