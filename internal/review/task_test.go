package review_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc"
)

func TestAQuestionOrAnEmptyTaskIsNotReviewed(t *testing.T) {
	a := daemontest.NewAuthor(t, cast{})
	for prompt, detail := range map[string]string{"echo x > x; echo Keep the shim, or remove it?": "ended with a question", "echo Done.": "has no changes"} {
		message := a.Complete(drover.Request{Prompt: prompt, Worktree: true, Review: true})
		review := a.AwaitVerdict(message.Review, drover.VerdictNone)
		assert.Contains(a, string(review.Detail), detail)
		assert.Equal(a, []any{message.Session, 0, drover.Usage{}, ""}, []any{review.Task, len(review.Workers), review.Usage, review.Remedy})
	}
}

// Each answer costs a cent.
func TestATasksReviewsSpendFromItsBudget(t *testing.T) {
	a := daemontest.NewAuthor(t, cast{Reviewer: "clean"})
	first := a.Complete(drover.Request{Session: "t", Prompt: "echo x > x; echo Done.", Worktree: true, Review: true, Budget: drover.Budget{CostMicroUSD: 35_000}})
	a.AwaitVerdict(first.Review, drover.VerdictClean)

	a.Recast(cast{})
	second := a.Complete(drover.Request{Session: "t", Prompt: "echo y > y; echo Done.", Review: true})
	halted := a.AwaitVerdict(second.Review, drover.VerdictHalted)
	assert.Contains(a, string(halted.Detail), "task's budget of $0.035 is spent ($0.04)")
	assert.Equal(a, "drover resume "+string(halted.ID)+" --max-cost 0.035", halted.Remedy)
	assert.Equal(a, drover.AdmissionBudgetSpent, a.Send(drover.Request{Session: "t", Prompt: "echo Done."}).AdmissionReason)

	assert.Must(a.Client.ResumeReview(a.Context(), halted.ID, drover.Budget{CostMicroUSD: 100_000}))
	a.AwaitVerdict(halted.ID, drover.VerdictClean)
}

func TestStartForTaskReviewsAndFixesAPersonsCommitOnce(t *testing.T) {
	a := daemontest.NewAuthor(t, cast{})
	branch := *a.Complete(drover.Request{Session: "t", Prompt: "echo x > x; echo Done.", Worktree: true}).Branch
	a.Stop()
	a.Repo.Run("checkout", "--quiet", branch.Name)
	a.Repo.CommitFile("mine", "mine\n")
	a.Repo.Run("checkout", "--quiet", "feature")

	ctx, stop := context.WithCancel(a.Context())
	db := assert.Must(store.Open(ctx, a.Home.Store()))
	defer db.Close()
	tracker := assert.Must(proc.OpenTracker(ctx, a.Home.AgentsLock()))
	defer tracker.Close()
	opts := engine.Deps{Store: db, Config: config.NewFile(a.Home.Config), Home: a.Home, Tracker: tracker, Env: a.Env, Log: slog.New(slog.DiscardHandler)}
	opts.Engine = assert.Must(engine.New(ctx, engine.Options{
		Store: db, Config: opts.Config, Adapters: launch.RealAdapter, Tracker: opts.Tracker, EnvDir: a.Home.Environments(), Env: a.Env, Home: a.Home, Log: opts.Log,
	}))
	reviews := assert.Must(review.Open(ctx, opts))
	var running sync.WaitGroup
	running.Go(func() { opts.Engine.Run(ctx) })
	defer running.Wait()
	defer stop()
	defer reviews.Close()

	task := review.TaskReview{ID: "review-mine", Session: "t", Branch: branch, Verify: "test -e mine"}
	for range 2 {
		assert.NoError(a, reviews.StartForTask(ctx, task))
		got := assert.Must(reviews.Wait(ctx, string(task.ID)))
		assert.Equal(a, []any{drover.VerdictClean, "t", branch.Base, a.Repo.Run("rev-parse", branch.Name), true}, []any{got.Verdict, got.Task, got.Base, got.Head, got.Verified})
	}
	assert.Equal(a, promptCounts{"correctness": 2, "judge": 1, "fixer": 1}, a.Asked())
	task.Session = "another"
	assert.Equal(a, true, problem.Is(reviews.StartForTask(ctx, task), drover.ProblemConflict))
}
