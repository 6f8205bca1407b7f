package api

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/sys/text"
)

// The rules of the events for a 403.
const (
	ruleAgent   = "agent"
	ruleScope   = "scope"
	ruleSession = "session"
)

// strangersBodyTime is how long a refused caller may go on sending.
const strangersBodyTime = 2 * time.Second

// turnAway answers a caller who could not be identified.
func (s *server) turnAway(w http.ResponseWriter, r *http.Request, err error) {
	if rejection, ok := errors.AsType[identity.Rejection](err); ok {
		unread := r.WithContext(r.Context())
		unread.Body = http.NoBody
		s.record(unread, identity.ActorUnknown, string(rejection), http.StatusUnauthorized)
	}
	// Otherwise the server would read the body first, to use the connection again.
	w.Header().Set("Connection", "close")
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(strangersBodyTime)) // The server has a limit too.
	writeProblem(w, err)
}

// forbid answers a caller who lacks a scope. It says nothing that the caller did
// not bring.
func (s *server) forbid(w http.ResponseWriter, r *http.Request, scope drover.Scope) {
	caller, peer := identity.From(r.Context()), identity.PeerFrom(r.Context())
	var rule, detail string
	switch reach := caller.Reach(scope); {
	case peer.Kind == identity.PeerAgent:
		rule, detail = ruleAgent, fmt.Sprintf(
			"This comes from the agent of session %s, which may only read its own session; ask a person to do it from their own terminal.", peer.Session)
	case reach.Empty():
		rule, detail = ruleScope, fmt.Sprintf(
			"This needs the scope %s, which the token lacks; ask the daemon's owner for one from `drover token create HOLDER --scope %[1]s`.", scope)
	default:
		rule, detail = ruleSession, fmt.Sprintf(
			"The token has the scope %s only in these sessions: %s; name one of them or something in it, or ask the daemon's owner for a wider token.",
			scope, text.Line(strings.Join(reach.Sessions, ", "), 200))
	}
	s.record(r, caller.Actor, rule, http.StatusForbidden)
	w.Header().Set("WWW-Authenticate", fmt.Sprintf(`%s, error="insufficient_scope", scope=%q`, challenge, scope))
	writeProblem(w, &drover.Problem{Code: drover.ProblemForbidden, Detail: detail})
}

func (s *server) record(r *http.Request, actor drover.Actor, rule string, status int) {
	door := s.doors[r.Pattern]
	s.Tokens.Refused(r, actor, rule, drover.Refusal{Status: status, Operation: door.operation}, door.concerns)
}

// concerns returns the session whose trail gets a refusal: an agent's own, and
// otherwise the one that the request is about.
func (d door) concerns(r *http.Request) string {
	peer := identity.PeerFrom(r.Context())
	if peer.Kind == identity.PeerAgent || d.access.session == nil {
		return peer.Session
	}
	session, _ := d.access.session(r, identity.Reach{All: true}) // It may be about nothing that exists.
	return session
}
