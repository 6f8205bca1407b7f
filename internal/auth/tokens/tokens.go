// Package tokens issues and checks tokens, and records the callers who were refused. The API and the web
// page share one [Service].
package tokens

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/engine"
)

// A Service is safe for concurrent use.
type Service struct {
	Engine *engine.Engine
	// Key signs tokens.
	Key *keys.Key
	Log *slog.Logger

	refusals throttle
}

// Issue returns a new token with its secret.
func (p *Service) Issue(ctx context.Context, request drover.TokenRequest) (drover.Token, error) {
	token, err := engine.NewToken(request, time.Now())
	if err != nil {
		return token, err
	}
	key, err := p.Key.Private()
	if err != nil {
		return token, err
	}
	secret, err := identity.Sign(key, token)
	if err != nil {
		return token, err
	}
	if len(secret) > identity.MaxTokenBytes {
		return token, &drover.Problem{Code: drover.ProblemInvalidRequest, Detail: "The token would be larger than 8 KiB; name fewer sessions."}
	}
	err = p.Engine.AddToken(ctx, token)
	token.Secret = secret
	return token, err
}

// Check returns a token's holder, or else an [identity.Rejection] or a problem.
func (p *Service) Check(ctx context.Context, secret string) (identity.Principal, error) {
	key, err := p.Key.Private()
	if err != nil {
		p.Log.Error("cannot check tokens", "error", err)
		return identity.Principal{}, &drover.Problem{Code: drover.ProblemInternal, Detail: "The daemon cannot check tokens; see its log."}
	}
	holder, err := identity.Verify(key.Public().(ed25519.PublicKey), secret, time.Now())
	if err == nil {
		err = p.Stands(ctx, holder)
	}
	return holder, err
}

// Stands checks that a caller's token, if it brought one, is still good.
func (p *Service) Stands(ctx context.Context, caller identity.Principal) error {
	if caller.Token == "" {
		return nil
	}
	if TimeLeft(caller) < 0 {
		return identity.Expired
	}
	stands, err := p.Engine.TokenStands(ctx, caller.Token)
	if err == nil && !stands {
		return identity.Revoked
	}
	return err
}

// TimeLeft is how long a caller's token is good for, unless it is revoked.
func TimeLeft(caller identity.Principal) time.Duration {
	return time.Until(caller.ExpiresAt.Add(identity.Leeway))
}

// Refused puts a refusal in the journal, unless there have been too many like it. session returns the name
// of the session whose audit trail gets the event, and may be nil.
func (p *Service) Refused(r *http.Request, actor drover.Actor, rule string, refusal drover.Refusal, session func(*http.Request) string) {
	var due bool
	if refusal.Skipped, due = p.refusals.admit(refusalKind{actor, rule}, time.Now()); !due {
		return
	}
	// Hanging up must not keep a caller off the record.
	r = r.WithContext(context.WithoutCancel(r.Context()))
	refusal.Peer, _, _ = net.SplitHostPort(r.RemoteAddr) // A Unix socket has none.
	name := ""
	if session != nil {
		name = session(r)
	}
	if err := p.Engine.Refused(r.Context(), actor, name, rule, refusal); err != nil {
		p.Log.Warn("cannot record a refusal", "actor", actor, "rule", rule, "error", err)
	}
}
