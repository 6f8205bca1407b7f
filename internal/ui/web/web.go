// Package web is the daemon's web page. It is rendered here, and a small script
// keeps it up to date from a stream of the parts that changed.
package web

import (
	"embed"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/report"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/schedule"
	"github.com/drover-sh/drover/internal/task"
	"github.com/drover-sh/drover/internal/undo"
)

//go:embed static
var static embed.FS

// A Service serves the page from when someone asks for a link until it is closed.
type Service struct {
	engine.Deps
	Tasks     *task.Service
	Undo      *undo.Service
	Reviews   *review.Service
	Schedules *schedule.Service
	Recaps    *report.Service
	Tokens    *tokens.Service

	links links

	mu sync.Mutex
	// open is nil while the page is not served, and fault says why if it should be.
	open  *listening
	fault atomic.Pointer[string]
}

func (s *Service) routes(at address) http.Handler {
	inside := http.NewServeMux()
	for pattern, open := range map[string]opener{
		"GET /{$}":                  s.board,
		"GET /overview":             s.overview,
		"GET /tasks/new":            s.give,
		"GET /schedules/new":        s.give,
		"GET /sessions":             s.sessionList,
		"GET /sessions/{name}":      s.session,
		"GET /sessions/{name}/diff": s.sessionDiff,
		"GET /reviews":              s.reviewList,
		"GET /reviews/{id}":         s.review,
		"GET /reviews/{id}/diff":    s.reviewDiff,
		"GET /schedules":            s.scheduleList,
	} {
		inside.Handle(pattern, s.show(open))
	}
	for pattern, do := range s.actions() {
		inside.Handle(pattern, s.act(do))
	}
	inside.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, notice{http.StatusNotFound, "No such page", "Go back to the tasks."})
	})

	outside := http.NewServeMux()
	outside.Handle("GET /static/{file}", http.FileServerFS(static))
	outside.HandleFunc("GET /login", s.locked) // What only looks at a link does not use it up.
	outside.HandleFunc("POST /login", s.signIn)
	outside.Handle("/", s.requireToken(inside))
	return s.requireOwnOrigin(at, outside)
}
