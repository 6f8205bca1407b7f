package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const exitCodesHelp = `Exit codes:
  0    completed
  1    failed
  2    bad usage or configuration
  3    not admitted or rejected: it provably did not run
  4    halted by a guard
  5    unknown
  6    stopped by a person, or superseded
  124  --timeout passed; the work goes on`

func (a *app) waitCommand() *cobra.Command {
	var timeout timeoutFlag
	var allTasks bool
	cmd := &cobra.Command{
		Use:   "wait ID... | --tasks",
		Short: "Wait for messages, reviews or tasks to end",
		Long: `Wait for the outcome of each message, following any retry, and print the answers.
For a review, wait for its verdict and print the report. For a task, wait until drover
has finished with it; it counts as completed if it is ready or has landed. With several
ids it exits with the highest code. Ctrl-C leaves the work running.

` + exitCodesHelp + "\n\n" + reviewCodesHelp,
		Example: `  drover wait k3q7 m2xa --timeout 1h`,
		Args: func(cmd *cobra.Command, ids []string) error {
			if allTasks {
				return nil
			}
			return cobra.MinimumNArgs(1)(cmd, ids)
		},
		ValidArgsFunction: andReviews(messageIDs),
		RunE: a.withClient(exitUnknown, func(ctx context.Context, client *drover.Client, ids []string) error {
			// A mistyped id should be heard of now, not after the others have ended.
			firstCtx, cancelFirst := timeout.applyToFirstRequest(ctx)
			defer cancelFirst()
			waits := make([]waiter, len(ids))
			for i, id := range ids {
				var err error
				if waits[i], err = a.findWaiterInTime(firstCtx, client, id, i > 0); errors.Is(err, context.DeadlineExceeded) {
					return &exitError{exitTimeout, errors.New("the daemon did not answer in time; see `drover daemon status`")}
				} else if err != nil {
					return err
				}
			}
			if allTasks {
				tasks, err := client.Tasks(firstCtx, false)
				if err != nil {
					return err
				}
				for _, task := range tasks {
					if !task.State.Ended() && task.Parent == "" {
						waits = append(waits, func(ctx context.Context) (any, int, error) { return a.waitForTask(ctx, client, task) })
					}
				}
			}
			ctx, cancel := timeout.apply(ctx)
			defer cancel()
			return a.waitForAll(ctx, waits, allTasks)
		}),
	}
	timeout.addTo(cmd)
	cmd.Flags().BoolVar(&allTasks, "tasks", false, "wait for every task that has not ended")
	return cmd
}

// A waiter waits for one message or review and reports it, as text unless that is
// to be JSON. It returns the value for that, with its exit code.
type waiter func(context.Context) (value any, code int, err error)

// findWaiterInTime waits out a store that is away, which says nothing of the outcome.
func (a *app) findWaiterInTime(ctx context.Context, client *drover.Client, id string, stale bool) (waiter, error) {
	for told := false; ; told = true {
		wait, err := a.findWaiter(ctx, client, id, stale)
		if away, ok := errors.AsType[*drover.Problem](err); !ok || away.Code != drover.ProblemStoreUnavailable {
			return wait, err
		} else if !told {
			a.screen.note(away.Detail + " This command keeps trying.")
		}
		if err := sleep.For(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// findWaiter looks an id up. One that waits its turn behind others is stale by then.
func (a *app) findWaiter(ctx context.Context, client *drover.Client, id string, stale bool) (wait waiter, err error) {
	err = reviewFirst(id, func(id drover.ReviewID) error {
		review, err := client.Review(ctx, id)
		wait = func(ctx context.Context) (any, int, error) { return a.waitForReview(ctx, client, review) }
		return err
	}, func() error {
		message, err := latestRetry(ctx, client, drover.MessageID(id))
		wait = func(ctx context.Context) (any, int, error) {
			if stale && message.Open() {
				message = lastSeen(ctx, client, message)
			}
			return a.waitForMessage(ctx, client, message)
		}
		return err
	})
	// A token that is limited to sessions is not told what does not exist.
	if problem.Is(err, drover.ProblemNotFound) || problem.Is(err, drover.ProblemForbidden) {
		if task, taskErr := client.Task(ctx, id); taskErr == nil {
			return func(ctx context.Context) (any, int, error) { return a.waitForTask(ctx, client, task) }, nil
		}
	}
	return wait, err
}

func (a *app) waitForTask(ctx context.Context, client *drover.Client, task drover.Task) (drover.Task, int, error) {
	rested, err := a.awaitRest(ctx, client, task.Name)
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		if latest, err := client.Task(ctx, task.Name); err == nil {
			task = latest
		}
		a.screen.line(clean(fmt.Sprintf("The timeout passed, and the work goes on; use `drover wait %s`.", task.Name)))
		return task, exitTimeout, nil
	} else if err != nil {
		return task, 0, err
	}
	if !a.json {
		printLanding(a.stdout, rested)
	}
	return rested, outcomeCode(cmp.Or(map[drover.TaskState]drover.Outcome{
		drover.TaskReady: drover.OutcomeCompleted, drover.TaskOpen: drover.OutcomeCompleted, drover.TaskLanded: drover.OutcomeCompleted, drover.TaskHalted: drover.OutcomeHalted,
		drover.TaskStopped: drover.OutcomeStopped, drover.TaskClosed: drover.OutcomeStopped, drover.TaskUndone: drover.OutcomeStopped,
	}[rested.State], drover.OutcomeFailed)), nil
}

func (a *app) waitForAll(ctx context.Context, waits []waiter, asList bool) error {
	highest := exitOK
	values := []any{}
	for _, wait := range waits {
		value, code, err := wait(ctx)
		if err != nil {
			return err
		}
		values, highest = append(values, value), max(highest, code)
	}

	if len(values) == 1 && !asList {
		return a.endWith(values[0], highest)
	}
	return a.endWith(values, highest)
}

func (a *app) waitForMessage(ctx context.Context, client *drover.Client, message drover.Message) (drover.Message, int, error) {
	if message.Open() {
		stop := newProgress(a.screen, message).keepFresh(ctx, client)
		ended, err := client.Wait(ctx, message.ID)
		stop()
		if errors.Is(err, context.DeadlineExceeded) {
			ended = lastSeen(ctx, client, message)
		} else if err != nil {
			return message, 0, err
		}
		message = ended
	}
	if !a.json {
		printAnswer(a.stdout, message)
	}
	a.reportEndOrTimeout(message)
	return message, outcomeCode(message.Outcome), nil
}

func (a *app) waitForReview(ctx context.Context, client *drover.Client, review drover.Review) (drover.Review, int, error) {
	review = lastSeenReview(ctx, client, review)
	review, err := awaitReview(ctx, client, review, newReviewProgress(a.screen, len(review.Log)).show)
	a.screen.finish()
	if err != nil {
		return review, 0, err
	}
	if !a.json {
		printReport(a.stdout, review)
	}
	a.reportVerdict(review, formatText)
	return review, verdictCode(review.Verdict), nil
}

func latestRetry(ctx context.Context, client *drover.Client, id drover.MessageID) (drover.Message, error) {
	for {
		message, err := client.Message(ctx, id)
		if err != nil || message.RetriedAs == "" {
			return message, err
		}
		id = message.RetriedAs
	}
}

// lastSeen takes a quick look at a message, even after the timeout.
func lastSeen(ctx context.Context, client *drover.Client, message drover.Message) drover.Message {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if latest, err := latestRetry(ctx, client, message.ID); err == nil {
		return latest
	}
	return message
}

func (a *app) reportEndOrTimeout(message drover.Message) {
	switch {
	case !message.Open():
		a.reportEnd(message)
	case a.ephemeral:
		a.screen.line("The timeout passed, so the work is stopped.")
	default:
		a.screen.line(clean(fmt.Sprintf("The timeout passed, and the work goes on; use `drover wait %s` or `drover cancel %[1]s`.", message.ID)))
	}
}
