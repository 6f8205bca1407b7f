package forges_test

import (
	"testing"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestIssuesAreTheOpenOnesWithALabel(t *testing.T) {
	onEach(t, func(r *rig) {
		ctx := r.Context()
		pull, _ := r.open()
		first, second, closed := r.OpenIssue(stranger, "First", "Do it."), r.OpenIssue(colleague, "Second", ""), r.OpenIssue(colleague, "Closed", "")
		r.OpenIssue(colleague, "Bare", "")
		for _, number := range []int{second, first, closed, pull} {
			r.Label(colleague, number, "for drover")
		}
		r.Close(closed)
		r.Depend(first, second)
		r.Depend(first, closed)

		issues := assert.Must(r.repo.Issues(ctx, "for drover"))
		assert.Equal(r, []int{2, second}, []int{len(issues), issues[1].Number})
		assert.Equal(r, forge.Issue{
			Number: first, URL: r.place.WebURL + "/issues/2", Title: "First", Body: "Do it.", Author: string(stranger),
			Open: true, Labels: []string{"for drover"}, Stamp: issues[0].Stamp,
		}, issues[0])
		assert.Equal(r, issues[0], assert.Must(r.repo.Issue(ctx, first)))
		assert.Equal(r, 0, len(assert.Must(r.repo.Issues(ctx, "unknown"))))
		assert.Equal(r, false, assert.Must(r.repo.Issue(ctx, closed)).Open)
		assert.Equal(r, []forge.Blocker{{Number: second, Open: true}, {Number: closed}}, assert.Must(r.repo.Blockers(ctx, first)))
		assert.Equal(r, 0, len(assert.Must(r.repo.Blockers(ctx, second))))

		nextSecond()
		r.Comment(stranger, first, "Well?")
		r.EditIssue(colleague, second, "", "Now with a body.")
		for i, now := range assert.Must(r.repo.Issues(ctx, "for drover")) {
			if now.Stamp == issues[i].Stamp {
				r.Fatalf("issue %d kept its stamp", now.Number)
			}
		}
		_, err := r.repo.Issue(ctx, 99)
		r.is(err, forge.ErrMissing)
		_, err = r.repo.Issue(ctx, pull)
		assert.Contains(r, err.Error(), "pull request")
	})
}

func (r *rig) labelling(number int) forge.Labelling {
	return assert.Must(r.repo.Labelling(r.Context(), assert.Must(r.repo.Issue(r.Context(), number)), "go"))
}

func TestALabelVouchesForAnIssueAsItRead(t *testing.T) {
	onEach(t, func(r *rig) {
		talked, rewritten, retitled := r.OpenIssue(stranger, "A", "a"), r.OpenIssue(stranger, "B", "b"), r.OpenIssue(stranger, "C", "c")
		r.EditIssue(stranger, talked, "Earlier", "earlier")
		nextSecond()
		for _, number := range []int{talked, rewritten, retitled} {
			r.Label(colleague, number, "go")
		}
		first := r.labelling(rewritten)
		assert.Equal(r, forge.Labelling{ID: first.ID, By: string(colleague), CanWrite: true}, first)

		nextSecond()
		r.Comment(stranger, talked, "Thanks.")
		r.Label(colleague, talked, "other")
		r.EditIssue(colleague, talked, "Clearer", "clearer")
		r.EditIssue(stranger, rewritten, "", "Do something else.")
		r.Comment(stranger, rewritten, "This hides the edit.")
		r.EditIssue(stranger, retitled, "Do something else", "")
		assert.Equal(r, []bool{false, true, true}, []bool{r.labelling(talked).Edited, r.labelling(rewritten).Edited, r.labelling(retitled).Edited})

		nextSecond()
		r.Unlabel(colleague, rewritten, "go")
		r.Label(colleague, rewritten, "go")
		again := r.labelling(rewritten)
		assert.Equal(r, []bool{false, false}, []bool{again.Edited, again.ID == first.ID})
		r.Grant(colleague, "read")
		r.reopen()
		assert.Equal(r, false, r.labelling(rewritten).CanWrite)
	})
}
