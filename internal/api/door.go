package api

import (
	"net/http"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/identity"
)

// A door is a declared route.
type door struct {
	operation string
	access    access
}

// guardedMux is the only way to add a handler, so none goes without the checks.
type guardedMux struct {
	*http.ServeMux
	server *server
}

func (m guardedMux) HandleFunc(pattern string, handle func(http.ResponseWriter, *http.Request)) {
	m.Handle(pattern, m.server.authenticate(guardBody(m.server.authorize(handle))))
}

func (s *server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(identity.With(r.Context(), identity.Owner())))
	})
}

func (s *server) authorize(next http.HandlerFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		door, declared := s.doors[r.Pattern]
		if !declared {
			next(w, r)
			return
		}
		switch allowed, err := door.access.allows(r, identity.From(r.Context()).Reach(door.access.scope)); {
		case err != nil:
			writeProblem(w, err)
		case !allowed:
			writeProblem(w, &drover.Problem{Code: drover.ProblemForbidden, Detail: "The caller may not do this; ask the daemon's owner."})
		default:
			next(w, r)
		}
	})
}
