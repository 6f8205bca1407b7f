package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit/trail"
)

const trailType = "application/x-ndjson"

// TrailQuery lets a caller take up an export that was cut off.
type TrailQuery struct {
	After int64 `query:"after" minimum:"0" doc:"Leave out this many events from the start"`
}

func (s *server) addTrailRoutes() {
	ofSession, ofDaemon := overPathSession(drover.ScopeRead), overDaemon(drover.ScopeAdmin)

	type exportInput struct {
		Name string `path:"name"`
		TrailQuery
	}
	huma.Register(s.huma, s.declareTrail("get-audit", "GET /v1/sessions/{name}/audit", "Export a session's audit trail", ofSession),
		func(ctx context.Context, in *exportInput) (*huma.StreamResponse, error) {
			return s.streamTrail(ctx, in.Name, in.After), nil
		})
	route(s, "get-receipt", "GET /v1/sessions/{name}/receipt", "Sign a session's audit trail as it stands", ofSession,
		func(ctx context.Context, in *nameInput) (drover.AuditReceipt, error) {
			return s.Trails.Receipt(ctx, in.Name)
		})

	huma.Register(s.huma, s.declareTrail("get-daemon-audit", "GET /v1/daemon/audit", "Export the daemon's own audit trail", ofDaemon),
		func(ctx context.Context, in *TrailQuery) (*huma.StreamResponse, error) {
			return s.streamTrail(ctx, trail.Daemon, in.After), nil
		})
	route(s, "get-daemon-receipt", "GET /v1/daemon/receipt", "Sign the daemon's own audit trail as it stands", ofDaemon,
		func(ctx context.Context, _ *struct{}) (drover.AuditReceipt, error) {
			return s.Trails.Receipt(ctx, trail.Daemon)
		})

	route(s, "get-audit-key", "GET /v1/audit/key", "Read the public key that checks receipts", overAny(drover.ScopeRead),
		func(context.Context, *struct{}) (drover.AuditKey, error) { return s.Trails.Key() })
}

func (s *server) declareTrail(id, pattern, summary string, needs access) huma.Operation {
	operation := s.declare(id, pattern, summary, needs)
	operation.Responses = map[string]*huma.Response{"200": {
		Description: "One OCSF event a line. If the daemon cannot finish, it breaks the connection.",
		Content:     map[string]*huma.MediaType{trailType: {Schema: &huma.Schema{Type: huma.TypeObject}}},
	}}
	return operation
}

func (s *server) streamTrail(ctx context.Context, name string, after int64) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(exchange huma.Context) {
		_, w := humago.Unwrap(exchange)
		begun := false
		for page, err := range s.Trails.Lines(ctx, name, after) {
			switch {
			case err != nil && !begun:
				writeProblem(w, err)
				return
			case !begun:
				begun = true
				w.Header().Set("Content-Type", trailType)
				w.Header().Set("Cache-Control", "no-store")
			}
			if err != nil || writeLines(w, page) != nil || http.NewResponseController(w).Flush() != nil {
				// A clean end would pass for the end of the trail.
				panic(http.ErrAbortHandler)
			}
		}
	}}
}

func writeLines(w io.Writer, lines []string) error {
	for _, line := range lines {
		if _, err := io.WriteString(w, line+"\n"); err != nil {
			return err
		}
	}
	return nil
}
