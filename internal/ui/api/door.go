package api

import (
	"net/http"
	"path"
	"strings"

	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/sys/version"
)

// A door is a declared route.
type door struct {
	operation string
	access    access
}

// guardedMux is the only way to add a handler, so none goes without the checks.
type guardedMux struct {
	routes *http.ServeMux
	server *server
}

func (m guardedMux) HandleFunc(pattern string, handle func(http.ResponseWriter, *http.Request)) {
	m.routes.Handle(pattern, m.server.authenticate(guardBody(m.server.authorize(handle))))
}

func (m guardedMux) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The mux would redirect such a path, with no questions asked.
	if spelled := r.URL.EscapedPath(); spelled != path.Clean("/"+spelled) {
		m.server.authenticate(http.HandlerFunc(noSuchRoute)).ServeHTTP(w, r)
		return
	}
	m.routes.ServeHTTP(w, r)
}

// authenticate lets no stranger's body be read.
func (s *server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, err := s.identify(r)
		if err != nil {
			s.turnAway(w, r, err)
			return
		}
		w.Header().Set(version.Header, version.String())
		next.ServeHTTP(w, r.WithContext(identity.With(r.Context(), caller)))
	})
}

func (s *server) identify(r *http.Request) (identity.Principal, error) {
	peer := identity.PeerFrom(r.Context())
	header := r.Header.Values("Authorization")
	if len(header) == 0 {
		caller, err := peer.Principal(nil)
		if err != nil || peer.Session == "" {
			return caller, err
		}
		delegation, err := s.Tasks.Delegation(r.Context(), peer.Session)
		if delegation.Limit > 0 {
			caller = caller.Delegating(peer.Session, delegation.Subtasks)
		}
		return caller, err
	}
	scheme, secret, _ := strings.Cut(header[0], " ")
	if len(header) > 1 || !strings.EqualFold(scheme, "Bearer") {
		return identity.Principal{}, identity.Malformed
	}
	holder, err := s.Tokens.Check(r.Context(), strings.TrimSpace(secret))
	if err != nil {
		return identity.Principal{}, err
	}
	return peer.Principal(&holder)
}

func (s *server) authorize(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := identity.From(r.Context())
		// A body can be held back until after a revocation.
		if r.ContentLength != 0 {
			if err := s.Tokens.Stands(r.Context(), caller); err != nil {
				s.turnAway(w, r, err)
				return
			}
		}
		door, declared := s.doors[r.Pattern]
		if !declared {
			next(w, r) // The description and the 404 are for every known caller.
			return
		}
		switch allowed, err := door.access.allows(r, caller.Reach(door.access.scope)); {
		case err != nil:
			writeProblem(w, err)
		case !allowed:
			s.forbid(w, r, door.access.scope)
		default:
			next(w, r)
		}
	})
}
