package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/ops/metrics"
)

func (s *server) addUpkeepRoutes() {
	route(s, "prune", "POST /v1/prune", "Remove old sessions and reviews for good", overDaemon(drover.ScopeAdmin),
		func(ctx context.Context, in *struct{ Body drover.PruneRequest }) (drover.PruneReport, error) {
			report, err := s.Pruner.Prune(ctx, in.Body)
			if err == nil && !report.DryRun {
				s.Undo.Sweep(ctx)
			}
			return report, err
		})

	type page struct {
		ContentType string `header:"Content-Type"`
		Body        []byte
	}
	// It is outside /v1, where Prometheus looks by default.
	operation := s.declare("get-metrics", "GET /metrics", "Read metrics for Prometheus", overDaemon(drover.ScopeRead))
	operation.Responses = map[string]*huma.Response{"200": {
		Description: "Prometheus's text format.",
		Content:     map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}},
	}}
	huma.Register(s.huma, operation, func(ctx context.Context, _ *struct{}) (*page, error) {
		text, err := s.Metrics.Page(ctx)
		if err != nil {
			return nil, asProblem(problem.Store(err))
		}
		return &page{metrics.ContentType, text}, nil
	})
}
