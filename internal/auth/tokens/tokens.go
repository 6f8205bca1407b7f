// Package tokens issues and checks tokens, and records the callers who were refused. The API and the web
// page share one [Service].
package tokens

import (
	"context"
	"crypto/ed25519"
	"net"
	"net/http"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
)

// A Service is safe for concurrent use.
type Service struct {
	engine.Deps
	// Key signs tokens.
	Key *keys.Key

	refusals throttle
}

// Issue returns a new token with its secret.
func (s *Service) Issue(ctx context.Context, request drover.TokenRequest) (drover.Token, error) {
	token, err := newToken(request, time.Now())
	if err != nil {
		return token, err
	}
	key, err := s.Key.Private()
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
	err = s.Engine.Update(ctx, func(tx *engine.Tx) error {
		keep(ctx, tx, token, "created")
		return nil
	})
	token.Secret = secret
	return token, err
}

// Check returns a token's holder, or else an [identity.Rejection] or a problem.
func (s *Service) Check(ctx context.Context, secret string) (identity.Principal, error) {
	key, err := s.Key.Private()
	if err != nil {
		s.Log.Error("cannot check tokens", "error", err)
		return identity.Principal{}, &drover.Problem{Code: drover.ProblemInternal, Detail: "The daemon cannot check tokens; see its log."}
	}
	holder, err := identity.Verify(key.Public().(ed25519.PublicKey), secret, time.Now())
	if err == nil {
		err = s.Stands(ctx, holder)
	}
	return holder, err
}

// Stands checks that a caller's token, if it brought one, is still good.
func (s *Service) Stands(ctx context.Context, caller identity.Principal) error {
	if caller.Token == "" {
		return nil
	}
	if TimeLeft(caller) < 0 {
		return identity.Expired
	}
	stands, err := s.Store.TokenStands(ctx, caller.Token)
	if err == nil && !stands {
		return identity.Revoked
	}
	return problem.Store(err)
}

// TimeLeft is how long a caller's token is good for, unless it is revoked.
func TimeLeft(caller identity.Principal) time.Duration {
	return time.Until(caller.ExpiresAt.Add(identity.Leeway))
}

// Refused puts a refusal in the journal, unless there have been too many like it. session returns the name
// of the session whose audit trail gets the event, and may be nil.
func (s *Service) Refused(r *http.Request, actor drover.Actor, rule string, refusal drover.Refusal, session func(*http.Request) string) {
	var due bool
	if refusal.Skipped, due = s.refusals.admit(refusalKind{actor, rule}, time.Now()); !due {
		return
	}
	// Hanging up must not keep a caller off the record.
	r = r.WithContext(context.WithoutCancel(r.Context()))
	refusal.Peer, _, _ = net.SplitHostPort(r.RemoteAddr) // A Unix socket has none.
	name := ""
	if session != nil {
		name = session(r)
	}
	if _, err := s.Store.SessionAlone(r.Context(), name); err != nil {
		name = "" // It may be anything that the caller wrote.
	}
	if err := RecordRefusal(r.Context(), s.Engine, actor, name, rule, refusal); err != nil {
		s.Log.Warn("cannot record a refusal", "actor", actor, "rule", rule, "error", err)
	}
}

// RecordRefusal puts in the journal that the check named by rule turned a caller away.
func RecordRefusal(ctx context.Context, e *engine.Engine, actor drover.Actor, session, rule string, refusal drover.Refusal) error {
	return e.Update(ctx, func(tx *engine.Tx) error {
		tx.Record(drover.Event{
			Type: drover.EventRefused, Session: session, Actor: actor, Rule: rule, Refusal: &refusal,
			StopReasonID: new(drover.StopIdentityRejected), StopReason: drover.StopIdentityRejected.Caption(),
		})
		return nil
	})
}
