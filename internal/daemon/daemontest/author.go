package daemontest

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// An Author has a scene, and a daemon in the test's own process.
type Author struct {
	*Machine
	*reviewtest.Scene
}

// NewAuthor has the scripted agent in every role, with one angle, and any further
// settings of [review]. It makes the test a parallel one.
func NewAuthor(t *testing.T, roles reviewtest.Cast, settings ...string) Author {
	t.Parallel()
	m := New(t)
	a := Author{m, reviewtest.NewScene(t, m.Box, m.Home.Dir)}
	a.Recast(roles)
	a.Configure("[review]\nangles = ['correctness']\n"+strings.Join(settings, "\n"), "--script", a.Script(), "--ignore-steps")
	a.Start()
	return a
}

// Begin returns as soon as a review is on disk.
func (a Author) Begin(request drover.ReviewRequest) drover.ReviewID {
	a.Helper()
	review, err := a.Client.StartReview(a.Context(), request)
	assert.NoError(a, err)
	return review.ID
}

// AwaitVerdict returns a review once it has ended, and checks its verdict.
func (a Author) AwaitVerdict(id drover.ReviewID, want drover.Verdict) drover.Review {
	a.Helper()
	review, err := a.Client.WaitForReview(a.Context(), id)
	assert.NoError(a, err)
	if review.Verdict != want {
		a.Fatalf("want the verdict %s of %+v", want, review)
	}
	return review
}

// Review runs one to its end.
func (a Author) Review(want drover.Verdict, request drover.ReviewRequest) drover.Review {
	a.Helper()
	return a.AwaitVerdict(a.Begin(request), want)
}
