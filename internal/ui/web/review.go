package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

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
	return page{template: "reviews", section: "reviews", load: func(ctx context.Context) (content, error) {
		list, err := s.Reviews.List(ctx, all)
		return reviewsContent{list, !all && len(list) >= review.EndedInList}, err
	}}, nil
}

type reviewContent struct {
	drover.Review
	Needs []card
	Chart chart
}

func (c reviewContent) Title() string { return "Review of " + c.Target }

func (c reviewContent) Offers() offers { return reviewOffers(c.Review) }

// A shownFinding has the way to the code as it was reviewed, and to its fix.
type shownFinding struct {
	drover.Finding
	ID string
	// Head is the commit that its line is of. It and AsReviewed are empty if an old review has not kept that.
	Head, AsReviewed, Fix string
}

// findingsOf has the most pressing first.
func findingsOf(review drover.Review) (shown []shownFinding) {
	diff := pathOf("reviews", review.ID, "diff")
	for _, section := range render.Sections(review.Findings) {
		for _, finding := range section.Findings {
			f := shownFinding{Finding: finding, ID: fmt.Sprint("finding-", len(shown)), Head: roundOf(review, finding.Round).Head}
			if f.Head != "" {
				f.AsReviewed = fmt.Sprintf("%s?round=%d#%s", diff, f.Round, f.ID)
			}
			if f.FixingCommit != "" {
				f.Fix = diff + "?fix=" + f.FixingCommit
			}
			shown = append(shown, f)
		}
	}
	return shown
}

// roundOf is zero for a round that is not on record.
func roundOf(review drover.Review, number int) drover.ReviewRound {
	if i := slices.IndexFunc(review.History, func(r drover.ReviewRound) bool { return r.Number == number }); i >= 0 {
		return review.History[i]
	}
	return drover.ReviewRound{}
}

// A round has the root causes that it was the first to find.
type round struct {
	Number   int
	Workers  []drover.Worker
	Findings []shownFinding
	Steps    []drover.ReviewStep
	// Result says what else there is to know of what it found.
	Result string
}

// ByRound has the most pressing findings of each round first.
func (c reviewContent) ByRound() []round {
	rounds := make([]round, max(c.Rounds, 1))
	of := func(number int) *round { return &rounds[min(max(number, 1), len(rounds))-1] }
	for _, worker := range c.Workers {
		r := of(worker.Round)
		r.Workers = append(r.Workers, worker)
	}
	for _, finding := range findingsOf(c.Review) {
		r := of(finding.Round)
		r.Findings = append(r.Findings, finding)
	}
	for _, step := range c.Log {
		r := of(step.Round)
		r.Steps = append(r.Steps, step)
	}
	for i := range rounds {
		rounds[i].Number = i + 1
		rounds[i].Result = c.resultOf(rounds[i])
	}
	return rounds
}

// resultOf says that a round found nothing only if all of it was done.
func (c reviewContent) resultOf(r round) string {
	switch record := roundOf(c.Review, r.Number); {
	case len(record.Repeated) > 0:
		return "It found again: " + strings.Join(record.Repeated, ", ") + "."
	case record.Number == 0 && r.Number < c.Rounds, record.Complete && len(r.Findings) > 0:
		return ""
	case record.Complete && c.Verdict != drover.VerdictNotConverged:
		return "It found nothing new."
	case record.Complete:
		return "It has no new finding of its own."
	case c.Open() && r.Number >= c.Rounds:
		return "It is not finished yet."
	}
	return "It was not finished, so it says nothing about the code."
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
				c.Needs = append(c.Needs, card{Need: recap.OfApproval(approval)})
			}
		}
		times, err := s.Recaps.Chart(ctx, store.TrackFilter{Review: review.ID}, review.CreatedAt, s.now())
		c.Chart = newChart(times, rowPerSession)
		return c, err
	}}, nil
}
