package drover

import "time"

// An Actor is who made a request: "owner", "token:HOLDER", "agent:SESSION",
// "schedule:NAME", "discord:USER", or "unknown" for a caller that proved nothing.
type Actor string

// ActorOwner is the user who owns the daemon's socket.
const ActorOwner Actor = "owner"

// MarshalJSON writes the absent actor as null.
func (a Actor) MarshalJSON() ([]byte, error) { return nullIfEmpty(a) }

// Scope is a kind of thing that a [Token] may do.
type Scope string

const (
	// ScopeRead sees sessions, messages, events and approvals.
	ScopeRead Scope = "read"
	// ScopeSend gives work, and so runs code. It also stops, cancels and retries.
	ScopeSend Scope = "send"
	// ScopeApprove answers approvals, resumes sessions and undoes their work.
	ScopeApprove Scope = "approve"
	// ScopeAdmin may do everything.
	ScopeAdmin Scope = "admin"
)

// A Grant is a scope with the sessions that it is for.
type Grant struct {
	Scope Scope `json:"scope" enum:"read,send,approve,admin"`
	// Sessions limits the grant to the sessions named. If it is empty, the grant covers all.
	Sessions []string `json:"sessions,omitempty"`
}

// TokenID names a [Token]. It is no secret.
type TokenID string

// A Token is the record of a credential for the API.
type Token struct {
	ID        TokenID    `json:"id"`
	Holder    string     `json:"holder"`
	Grants    []Grant    `json:"grants"`
	CreatedAt time.Time  `json:"createdAt"`
	ExpiresAt time.Time  `json:"expiresAt"`
	RevokedAt *time.Time `json:"revokedAt"`
	// Secret is the JWT itself. It is given once, and never stored.
	Secret string `json:"token,omitempty"`
}

// DefaultTokenTTL is how long a token lasts unless its request says otherwise.
const DefaultTokenTTL = 720 * time.Hour

// A TokenRequest asks for a new [Token].
type TokenRequest struct {
	// Holder is who will use it. The audit trail calls them "token:HOLDER".
	Holder string  `json:"holder"`
	Grants []Grant `json:"grants"`
	// TTLSeconds defaults to [DefaultTokenTTL].
	TTLSeconds int64 `json:"ttlSeconds,omitempty"`
}
