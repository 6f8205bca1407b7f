package web

import (
	"cmp"
	"context"
	"net/http"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/schedule/moment"
)

type overviewContent struct {
	drover.Recap
	// Listed has what the lists show.
	Listed drover.Recap
	Period string
	Chart  chart
}

func (c overviewContent) Title() string { return counted(len(c.Needs), "Overview") }

// Periods are those on offer.
func (overviewContent) Periods() []string { return []string{"12h", "24h", "7d"} }

func (s *Service) overview(r *http.Request) (page, error) {
	period := cmp.Or(r.URL.Query().Get("since"), "24h")
	length, err := moment.Duration(period)
	return page{template: "overview", section: "overview", load: func(ctx context.Context) (content, error) {
		recap, err := s.Recaps.Recap(ctx, s.now().Add(-length))
		return overviewContent{recap, words.Listed(recap), period, newChart(recap, rowPerTask)}, err
	}}, problem.Invalid(err)
}
