package web

import (
	"context"
	"net/http"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/store"
)

type reviewsContent struct {
	Reviews []drover.Review
	// More is set if there may be older ones.
	More bool
}

func (reviewsContent) Title() string { return "Reviews" }

func (s *Service) reviewList(r *http.Request) (page, error) {
	all := r.URL.Query().Has("all")
	return page{template: "reviews", section: "reviews", still: all, load: func(ctx context.Context) (content, error) {
		list, err := s.Reviews.List(ctx, all)
		return reviewsContent{list, !all && len(list) >= review.EndedInList}, err
	}}, nil
}

type reviewContent struct {
	drover.Review
	Needs []drover.Need
	Chart chart
}

func (c reviewContent) Title() string { return "Review of " + c.Target }

// A round has the root causes that it was the first to find.
type round struct {
	Number   int
	Workers  []drover.Worker
	Findings []drover.Finding
	Steps    []drover.ReviewStep
}

// ByRound has the most pressing findings of each round first.
func (c reviewContent) ByRound() []round {
	rounds := make([]round, max(c.Rounds, 1))
	of := func(number int) *round { return &rounds[min(max(number, 1), len(rounds))-1] }
	for i := range rounds {
		rounds[i].Number = i + 1
	}
	for _, worker := range c.Workers {
		r := of(worker.Round)
		r.Workers = append(r.Workers, worker)
	}
	for _, section := range render.Sections(c.Findings) {
		for _, finding := range section.Findings {
			r := of(finding.Round)
			r.Findings = append(r.Findings, finding)
		}
	}
	for _, step := range c.Log {
		r := of(step.Round)
		r.Steps = append(r.Steps, step)
	}
	return rounds
}

func (s *Service) review(r *http.Request) (page, error) {
	return page{template: "review", section: "reviews", load: func(ctx context.Context) (content, error) {
		review, err := s.Reviews.Review(ctx, r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		c := reviewContent{Review: review}
		approvals, err := s.Engine.Approvals(ctx, identity.Reach{All: true})
		if err != nil {
			return nil, err
		}
		for _, approval := range approvals {
			if slices.ContainsFunc(review.Workers, func(w drover.Worker) bool { return w.Session == approval.Session }) {
				c.Needs = append(c.Needs, recap.OfApproval(approval))
			}
		}
		times, err := s.Recaps.Chart(ctx, store.TrackFilter{Review: review.ID}, review.CreatedAt, s.now())
		c.Chart = newChart(times, rowPerSession)
		return c, err
	}}, nil
}
