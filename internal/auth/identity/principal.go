// Package identity works out who is calling, and what they may do. A connection's [Peer] and any token
// give a [Principal], whose [Reach] says in which sessions it has a scope. The package also signs and
// verifies tokens.
package identity

import (
	"context"
	"time"

	"github.com/drover-sh/drover"
)

// A Principal is a caller who has proved who they are.
type Principal struct {
	Actor drover.Actor
	// Token and ExpiresAt are set for a caller who brought a token.
	Token     drover.TokenID
	ExpiresAt time.Time
	Grants    []drover.Grant
}

// Owner returns the principal of the user who owns the daemon's socket.
func Owner() Principal {
	return Principal{Actor: drover.ActorOwner, Grants: []drover.Grant{{Scope: drover.ScopeAdmin}}}
}

type principalKey struct{}

// With returns a context whose requests are made by p.
func With(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// From returns who made a request. Without [With] it is nobody, who may do nothing.
func From(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}
