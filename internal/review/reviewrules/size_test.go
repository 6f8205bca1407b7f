package reviewrules_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
)

func TestALargeReviewStartsOnlyWhenAsked(t *testing.T) {
	reviewers := func(h *harness) int {
		h.step(h.healthy())
		return len(h.state.Round.Jobs)
	}
	if got := reviewers(newHarness("angles=a,b", "parts=16")); got != 32 {
		t.Errorf("at the limit, %d reviewers", got)
	}
	if got := reviewers(newHarness("angles=a,b,c", "parts=46", "tokens=1000000")); got != 138 {
		t.Errorf("under a budget, %d reviewers", got)
	}

	h := newHarness("angles=a,b,c", "parts=46")
	got, ending := reviewers(h), h.state.Ending
	if got != 0 || ending.Verdict != drover.VerdictHalted || !strings.Contains(ending.Detail, "138") || !strings.Contains(ending.Detail, "`drover resume review-x`") {
		t.Fatalf("unasked, %d reviewers and %+v", got, ending)
	}
	h.step(reviewrules.Tidied{})
	h.step(reviewrules.Resume{})
	if got := reviewers(h); got != 138 {
		t.Errorf("after a resume, %d reviewers", got)
	}
}
