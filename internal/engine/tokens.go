package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

// AddToken records a new token. Until then, it opens nothing.
func (e *Engine) AddToken(ctx context.Context, token drover.Token) error {
	return e.decide(ctx, func(b *batch) error {
		b.keepToken(token, "created", identity.From(ctx).Actor)
		return nil
	})
}

// Tokens returns every token's record, oldest first.
func (e *Engine) Tokens(ctx context.Context) ([]drover.Token, error) {
	tokens, err := e.opts.Store.Tokens(ctx)
	if err != nil {
		return nil, ErrStore(err)
	}
	return append([]drover.Token{}, tokens...), nil
}

// TokenStands reports whether a token is on record and not revoked.
func (e *Engine) TokenStands(ctx context.Context, id drover.TokenID) (bool, error) {
	token, err := e.opts.Store.Token(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return false, ErrStore(err)
	}
	return err == nil && token.RevokedAt == nil, nil
}

// RevokeToken ends the token whose id starts with ref, and the work that it sent.
func (e *Engine) RevokeToken(ctx context.Context, ref string) (drover.Token, error) {
	token, err := e.findToken(ctx, ref)
	if err != nil || token.RevokedAt != nil {
		return token, err
	}
	err = e.decide(ctx, func(b *batch) error {
		token.RevokedAt = &b.at
		b.keepToken(token, "revoked", identity.From(ctx).Actor)
		b.stepAll(session.TokenRevoked{ID: token.ID})
		b.fail(b.stepHostless(session.TokenRevoked{ID: token.ID}))
		return nil
	})
	return token, err
}

func (e *Engine) findToken(ctx context.Context, ref string) (drover.Token, error) {
	tokens, err := e.Tokens(ctx)
	if err != nil {
		return drover.Token{}, err
	}
	var found []drover.Token
	for _, token := range tokens {
		if ref != "" && strings.HasPrefix(string(token.ID), ref) {
			found = append(found, token)
		}
	}
	switch len(found) {
	case 0:
		return drover.Token{}, Problem(drover.ProblemNotFound, "No token has the id %.40q; `drover token list` shows them.", ref)
	case 1:
		return found[0], nil
	}
	return drover.Token{}, Problem(drover.ProblemConflict, "Several tokens' ids start with %q; give more of it.", ref)
}

func (b *batch) keepToken(token drover.Token, change string, actor drover.Actor) {
	b.changes.Tokens[token.ID] = token
	b.changes.Events = append(b.changes.Events, drover.Event{
		Time: b.at, Type: drover.EventToken, Actor: actor, Rule: change, Text: string(token.ID) + " " + token.Holder,
	})
}

// Refused records that a caller was turned away by the check that rule names.
// session may be anything that the caller wrote.
func (e *Engine) Refused(ctx context.Context, actor drover.Actor, session, rule string, refusal drover.Refusal) error {
	if _, err := e.opts.Store.Session(ctx, session); err != nil {
		session = ""
	}
	return e.decide(ctx, func(b *batch) error {
		b.changes.Events = append(b.changes.Events, drover.Event{
			Time: b.at, Type: drover.EventRefused, Session: session, Actor: actor, Rule: rule, Refusal: &refusal,
			StopReasonID: new(drover.StopIdentityRejected), StopReason: drover.StopIdentityRejected.Caption(),
		})
		return nil
	})
}
