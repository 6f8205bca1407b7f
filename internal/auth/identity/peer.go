package identity

import (
	"context"

	"github.com/drover-sh/drover"
)

// ActorUnknown is a caller that proved nothing.
const ActorUnknown drover.Actor = "unknown"

// A Peer is what a connection says of its caller. The zero value is a stranger.
type Peer struct {
	Kind PeerKind
	// Session is set for an agent, and names the agent's session.
	Session string
}

// PeerKind is where a connection comes from.
type PeerKind int

const (
	// PeerStranger is on TCP, or is another user. It needs a token.
	PeerStranger PeerKind = iota
	// PeerOwner is the socket's owner, outside every agent's process tree.
	PeerOwner
	// PeerAgent is inside an agent's process tree.
	PeerAgent
	// PeerUntraceable may be an agent, so not even a token lets it in.
	PeerUntraceable
)

type peerKey struct{}

// WithPeer returns the context for a connection's requests.
func WithPeer(ctx context.Context, peer Peer) context.Context {
	return context.WithValue(ctx, peerKey{}, peer)
}

// PeerFrom returns where a request comes from.
func PeerFrom(ctx context.Context) Peer {
	peer, _ := ctx.Value(peerKey{}).(Peer)
	return peer
}

// Principal returns who a peer acts as, or a [Rejection]. holder is the holder of the valid token that the
// peer presented, or nil.
func (peer Peer) Principal(holder *Principal) (Principal, error) {
	switch {
	case peer.Kind == PeerUntraceable:
		return Principal{}, Untraceable
	case peer.Kind == PeerAgent:
		return agent(peer.Session, holder), nil
	case holder != nil:
		return *holder, nil
	case peer.Kind == PeerOwner:
		return Owner(), nil
	}
	return Principal{}, Missing
}

// ScopeDelegate starts and stops a task's subtasks. No token can be made with it.
const ScopeDelegate drover.Scope = "delegate"

// Delegating returns the principal of a task's agent, with what it needs for its subtasks.
func (p Principal) Delegating(session string, subtasks []string) Principal {
	if p.Token == "" {
		own := []string{session}
		p.Grants = []drover.Grant{{Scope: ScopeDelegate, Sessions: own}, {Scope: drover.ScopeRead, Sessions: append(own, subtasks...)}}
	}
	return p
}

// agent returns an agent's principal, which may only read its own session. A token can take that right
// away, but never adds one.
func agent(session string, holder *Principal) Principal {
	p := Principal{Actor: drover.Actor("agent:" + session)}
	if holder != nil {
		p.Token, p.ExpiresAt = holder.Token, holder.ExpiresAt
	}
	if session != "" && (holder == nil || holder.Reach(drover.ScopeRead).Covers(session)) {
		p.Grants = []drover.Grant{{Scope: drover.ScopeRead, Sessions: []string{session}}}
	}
	return p
}
