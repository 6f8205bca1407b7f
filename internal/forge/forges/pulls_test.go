package forges_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestAProposalHasOnePullRequest(t *testing.T) {
	onEach(t, func(r *rig) {
		ctx, proposal := r.Context(), r.proposal()
		assert.Equal(r, forge.About{DefaultBranch: "main", CanPush: true}, assert.Must(r.repo.About(ctx)))
		proposal.Draft = true
		pull := assert.Must(r.repo.Propose(ctx, proposal))
		assert.Contains(r, pull.URL, r.place.WebURL+"/pull")
		assert.Equal(r, forge.Pull{
			Number: 1, URL: pull.URL, Title: "Shout", Body: marked(proposal.Body, "task-1"), Open: true, Draft: true,
			HeadSHA: r.head, HeadBranch: "feature", HeadCloneURL: r.Setup().CloneURL, HeadRef: "refs/pull/1/head", BaseBranch: "main", BaseSHA: r.base,
		}, pull)
		client := r.repo.Pull(1)
		r.cannotMerge(client, r.head)
		assert.NoError(r, client.MarkReady(ctx))
		assert.NoError(r, client.MarkReady(ctx))
		assert.Equal(r, []any{"Shout", false}, []any{r.Pulls()[0].Title, r.Pulls()[0].Draft})

		other := r.proposal()
		other.Marker = "task-2"
		assert.Equal(r, 1, assert.Must(r.repo.Propose(ctx, other)).Number)
		r.Close(1)
		closed := assert.Must(r.repo.Propose(ctx, proposal))
		assert.Equal(r, []any{1, false, ""}, []any{closed.Number, closed.Open, closed.MergeCommit})
		assert.Equal(r, 2, assert.Must(r.repo.Propose(ctx, other)).Number)

		_, err := r.repo.Pull(99).Pull(ctx)
		r.is(err, forge.ErrMissing)
	})
}

func TestSomebodyElsesMarkerIsNotBelieved(t *testing.T) {
	onEach(t, func(r *rig) {
		r.Close(r.Propose(colleague, forgetest.Proposal{Branch: "feature", Body: marked("Mine.", "task-1")}))
		number, client := r.open()
		assert.Equal(r, 2, number)
		r.Comment(stranger, number, marked("Copied.", "note"))
		r.Review(stranger, number, forgetest.Remark, marked("Copied.", "round"))
		assert.NoError(r, r.repo.Post(r.Context(), number, "note", "Noted."))
		assert.NoError(r, client.PostReview(r.Context(), forge.Review{Marker: "round", Head: r.head, Body: "Fine."}))
		assert.Equal(r, []int{2, 2}, []int{len(r.Comments(number)), len(r.Reviews(number))})
	})
}

func TestAReaderProposesFromAFork(t *testing.T) {
	onEach(t, func(r *rig) {
		r.Grant(person, forgetest.Read)
		assert.Equal(r, false, assert.Must(r.repo.About(r.Context())).CanPush)
		r.Propose(colleague, forgetest.Proposal{Branch: "feature"})
		r.Network().Inject(forgetest.EveryOtherWrite(forgetest.LostReply))
		proposal := r.proposal()
		proposal.From = assert.Must(r.repo.Fork(r.Context()))
		assert.Equal(r, proposal.From, assert.Must(r.repo.Fork(r.Context())))
		assert.Equal(r, []string{string(person), r.place.Site(), r.place.Kind}, []string{proposal.From.Owner, proposal.From.Site(), proposal.From.Kind})

		local := forgetest.Fetch(r, r.Forge, "feature")
		head := local.CommitFile("mine.txt", "mine\n")
		local.Run("push", "--quiet", r.GitURL(person, person), "HEAD:refs/heads/feature")
		for range 2 {
			pull := assert.Must(r.repo.Propose(r.Context(), proposal))
			assert.Equal(r, []any{2, true, head, proposal.From.WebURL + ".git"}, []any{pull.Number, pull.Fork, pull.HeadSHA, pull.HeadCloneURL})
		}
		r.cannotMerge(r.repo.Pull(2), head)
	})
}

func TestEditMovesAStackedPullRequest(t *testing.T) {
	onEach(t, func(r *rig) {
		r.push("first", "first.txt", "first\n")
		proposal := r.proposal()
		proposal.Base = "first"
		client := r.repo.Pull(assert.Must(r.repo.Propose(r.Context(), proposal)).Number)
		assert.NoError(r, client.Edit(r.Context(), "main", "task-1", ""))
		assert.Equal(r, []string{"main", marked(proposal.Body, "task-1")}, []string{r.Pulls()[0].Base, r.Pulls()[0].Body})
		assert.NoError(r, client.Edit(r.Context(), "", "task-1", "Louder."))
		assert.Equal(r, []string{"main", "Shout", marked("Louder.", "task-1")}, []string{r.Pulls()[0].Base, r.Pulls()[0].Title, r.Pulls()[0].Body})
	})
}

func TestAStampChangesWithWhatPeopleDo(t *testing.T) {
	onEach(t, func(r *rig) {
		number, _ := r.open()
		stamp := func() string { return assert.Must(r.repo.Stamps(r.Context()))[number] }
		last := stamp()
		for _, change := range []struct {
			name string
			do   func()
		}{
			{"a comment", func() { r.Comment(stranger, number, "Hm.") }},
			{"a comment on a line", func() { r.CommentOnLine(colleague, number, "app.txt", 2, "Why?") }},
			{"an approval", func() { r.Review(colleague, number, forgetest.Approve, "") }},
			{"an edit", func() { assert.NoError(r, r.repo.Pull(number).Edit(r.Context(), "", "task-1", "Louder.")) }},
			{"a push", func() { r.push("feature", "more.txt", "more\n") }},
		} {
			nextSecond()
			assert.Equal(r, last, stamp())
			change.do()
			now := stamp()
			if now == last {
				r.Fatalf("%s left the stamp at %q", change.name, last)
			}
			last = now
		}
		r.Close(number)
		assert.Equal(r, 0, len(assert.Must(r.repo.Stamps(r.Context()))))
	})
}

func TestRunsAreTheLatestOfEachCheck(t *testing.T) {
	onEach(t, func(r *rig) {
		ctx, client := r.Context(), r.repo.Pull(1)
		assert.Equal(r, drover.ChecksNone, client.Checks(ctx, r.head))
		r.SetStatus(r.head, forgetest.Status{Name: "test", State: drover.ChecksPending})
		r.SetStatus(r.head, forgetest.Status{Name: "lint", State: drover.ChecksPassed})
		assert.Equal(r, drover.ChecksPending, client.Checks(ctx, r.head))
		r.SetStatus(r.head, forgetest.Status{Name: "test", State: drover.ChecksFailed, Description: "2 failed", URL: "https://ci.test/actions/runs/1/jobs/0"})
		assert.Equal(r, drover.ChecksFailed, client.Checks(ctx, r.head))
		runs := assert.Must(r.repo.Runs(ctx, r.head))
		assert.Equal(r, []forge.Run{
			{ID: runs[0].ID, Name: "lint", State: drover.ChecksPassed},
			{ID: runs[1].ID, Name: "test", State: drover.ChecksFailed, Description: "2 failed", URL: "https://ci.test/actions/runs/1/jobs/0"},
		}, runs)
		assert.Equal(r, "", assert.Must(r.repo.Log(ctx, runs[1])))
		r.SetStatus(r.head, forgetest.Status{Name: "test", State: drover.ChecksPassed})
		assert.Equal(r, []drover.Checks{drover.ChecksPassed, drover.ChecksNone}, []drover.Checks{client.Checks(ctx, r.head), client.Checks(ctx, r.base)})
	})
}

func TestOnlyTheNamedHeadIsMerged(t *testing.T) {
	onEach(t, func(r *rig) {
		r.DeleteMergedBranches()
		_, client := r.open()
		var late string
		r.Network().Hook(func(request forgetest.Request, moment forgetest.Moment) {
			if request.Writes && moment == forgetest.Before && late == "" {
				late = r.push("feature", "late.txt", "late\n")
			}
		})
		r.cannotMerge(client, r.head)
		r.Network().Hook(nil)
		r.cannotMerge(client, r.head)
		r.cannotMerge(client, "")

		for range 2 {
			pull := assert.Must(r.merge(client, late))
			assert.Equal(r, []any{false, late, "feature", r.tip()}, []any{pull.Open, pull.HeadSHA, pull.HeadBranch, pull.MergeCommit})
		}
		r.cannotMerge(client, r.head)
		assert.Equal(r, r.base+"\nShout\n\nIt was too quiet.", strings.TrimSpace(forgetest.Fetch(r, r.Forge, "main").Run("log", "-1", "--format=%P%n%B")))
		assert.Equal(r, false, forgetest.HasBranch(r, r.Forge, "feature"))
	})
}

func TestAPushAfterTheMergeIsNotTakenForMerged(t *testing.T) {
	onEach(t, func(r *rig) {
		number, client := r.open()
		r.Merge(number)
		late := r.push("feature", "late.txt", "late\n")
		pull := assert.Must(client.Pull(r.Context()))
		assert.Equal(r, []string{r.head, r.tip()}, []string{pull.HeadSHA, pull.MergeCommit})
		r.cannotMerge(client, late)
	})
}

func TestStrategiesKeepTheCommits(t *testing.T) {
	for strategy, parents := range map[drover.Strategy]int{drover.StrategyMerge: 2, drover.StrategyRebase: 1} {
		t.Run(string(strategy), func(t *testing.T) {
			onEach(t, func(r *rig) {
				_, client := r.open()
				pull := assert.Must(client.Merge(r.Context(), forge.Merge{Head: r.head, Strategy: strategy, Title: "Shout"}))
				main := forgetest.Fetch(r, r.Forge, "main")
				assert.Equal(r, []any{main.Head(), parents}, []any{pull.MergeCommit, len(strings.Fields(main.Run("log", "-1", "--format=%P")))})
				assert.Equal(r, 2, strings.Count(main.Run("log", "--format=%s"), "Write app.txt"))
				assert.Equal(r, true, forgetest.HasBranch(r, r.Forge, "feature"))
			})
		})
	}
}

func TestNobodyOverridesAProtection(t *testing.T) {
	for _, access := range []forgetest.Access{forgetest.Write, forgetest.Admin} {
		t.Run(string(access), func(t *testing.T) {
			onEach(t, func(r *rig) {
				r.Grant(person, access)
				r.push("main", "news.txt", "news\n")
				r.Protect("main", forgetest.Protection{Checks: []string{"ci/test"}, Approvals: 1, UpToDate: true})
				number, client := r.open()
				held := func(by drover.MergeBlock) {
					r.Helper()
					r.blocks(client, by)
					r.cannotMerge(client, r.head)
				}
				r.SetStatus(r.head, forgetest.Status{Name: "ci/test", State: drover.ChecksPassed})
				r.Review(stranger, number, forgetest.Approve, "")
				held(drover.BlockReviewRequired)
				r.Review(colleague, number, forgetest.RequestChanges, "No.")
				held(drover.BlockChangesRequested)
				r.Review(colleague, number, forgetest.Approve, "")
				held(drover.BlockBehind)

				r.Protect("main", forgetest.Protection{Checks: []string{"ci/test", "ci/lint"}, Approvals: 1})
				held(drover.BlockRules)
				r.SetStatus(r.head, forgetest.Status{Name: "ci/lint", State: drover.ChecksFailed})
				held(drover.BlockRules)
				r.SetStatus(r.head, forgetest.Status{Name: "ci/lint", State: drover.ChecksPassed})
				r.blocks(client, "")
				assert.Equal(r, true, r.IsOpen(number))
				assert.Equal(r, assert.Must(r.merge(client, r.head)).MergeCommit, r.tip())
			})
		})
	}
}

func TestAConflictBlocks(t *testing.T) {
	onEach(t, func(r *rig) {
		_, client := r.open()
		r.blocks(client, "")
		r.push("main", "app.txt", "one\nzwei\nthree\n")
		r.blocks(client, drover.BlockConflicts)
		r.cannotMerge(client, r.head)
	})
}
