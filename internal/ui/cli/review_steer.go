package cli

import (
	"context"
	"fmt"
	"net/http"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/sys/text"
)

// reviewFirst tries a name as a review's, and then as whatever else the command
// takes: a session or a message may be called "review-login" too.
func reviewFirst(name string, asReview func(drover.ReviewID) error, otherwise func() error) error {
	if !drover.MayBeReview(name) {
		return otherwise()
	}
	reviewErr := asReview(drover.ReviewID(name))
	// A token that is limited to sessions may not even ask.
	forbidden := problem.Is(reviewErr, drover.ProblemForbidden)
	if !forbidden && !problem.Is(reviewErr, drover.ProblemNotFound) {
		return reviewErr
	}
	switch err := otherwise(); {
	case !problem.Is(err, drover.ProblemNotFound):
		return err
	case forbidden:
		return reviewErr
	}
	return &drover.Problem{
		Status: http.StatusNotFound, Code: drover.ProblemNotFound,
		Detail: fmt.Sprintf("No review or other work is called %q; `drover status --all` lists what there is.", name),
	}
}

// orReview makes a command that takes one name work on a review too.
func orReview(asReview func(context.Context, *drover.Client, drover.ReviewID) error, otherwise clientRun) clientRun {
	return func(ctx context.Context, client *drover.Client, args []string) error {
		if len(args) == 0 {
			return otherwise(ctx, client, args)
		}
		return reviewFirst(args[0],
			func(id drover.ReviewID) error { return asReview(ctx, client, id) },
			func() error { return otherwise(ctx, client, args) })
	}
}

func (a *app) stopReview(ctx context.Context, client *drover.Client, id drover.ReviewID) error {
	review, err := client.StopReview(ctx, id)
	return a.printResult(review, err, func(out *stream) { out.line(describeVerdict(out, review)) })
}

func (a *app) resumeReview(ctx context.Context, client *drover.Client, id drover.ReviewID, flags budgetFlags) error {
	if flags.forSession {
		if _, err := client.Review(ctx, id); err != nil {
			return err
		}
		return usageError("a review has one budget for all its sessions; leave out --budget-for")
	}
	if !flags.batch.IsZero() {
		if err := raiseBatchOf(ctx, client, id, flags.batch); err != nil {
			return err
		}
	}
	review, err := client.ResumeReview(ctx, id, flags.limits)
	return a.printResult(review, err, func(out *stream) {
		if review.Open() {
			out.say("The review goes on; use `drover wait %s`.", review.ID)
		} else {
			out.line(describeVerdict(out, review))
		}
	})
}

func (a *app) logReview(ctx context.Context, client *drover.Client, id drover.ReviewID, follow bool) error {
	review, err := client.Review(ctx, id)
	if err != nil {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	shown := 0
	printNew := func(review drover.Review) {
		for ; shown < len(review.Log); shown++ {
			step := review.Log[shown]
			if err := a.print(step, func(out *stream) {
				out.line(out.paint(quiet, step.Time.Local().Format("15:04:05 ")) + text.OneLine(step.Text))
			}); err != nil {
				giveUp(err)
			}
		}
	}
	if printNew(review); follow {
		_, err = awaitReview(ctx, client, review, printNew)
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// raiseBatchOf raises a review's batch through the session whose work it reviews.
func raiseBatchOf(ctx context.Context, client *drover.Client, id drover.ReviewID, limits drover.Budget) error {
	review, err := client.Review(ctx, id)
	owner := drover.Message{Session: review.Task}
	if err == nil && review.After != "" {
		owner, err = client.Message(ctx, review.After)
	}
	if err != nil {
		return err
	} else if owner.Session == "" {
		return usageError("this review is in no batch; use a --max flag in place of --batch-max")
	}
	_, err = client.ResumeWith(ctx, owner.Session, drover.Raise{BatchBudget: limits})
	return err
}
