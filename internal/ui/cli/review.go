package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

const reviewCodesHelp = `Exit codes of a review:
  0    clean
  1    findings present, or not converged
  2    bad usage or configuration
  4    halted by a guard
  5    no verdict
  6    stopped by a person
  124  --timeout passed; the work goes on`

func (a *app) reviewCommand() *cobra.Command {
	var flags reviewFlags
	cmd := &cobra.Command{
		Use:   "review [--base REF | --pr N] [--fix]",
		Short: "Have a branch reviewed, and fixed until it is clean",
		Long: `Have reviewers and a judge go over a branch, uncommitted changes or a pull request.
Without --fix that is one round, which changes nothing. With it, a fixer commits
fixes and the rounds go on until one is clean.

Progress goes to stderr and the report to stdout. Ctrl-C stops the review. Closing
the terminal leaves it running.

` + reviewCodesHelp,
		Example: `  drover review
  drover review --fix --verify "make test" --max-cost 10
  drover review --pr 42 --post
  drover review --base main --format sarif > review.sarif`,
		Args: cobra.NoArgs,
		RunE: a.withClient(exitUnknown, func(ctx context.Context, client *drover.Client, _ []string) error {
			if err := a.adoptFormat(flags.format); err != nil {
				return err
			}
			request, err := flags.request()
			if err != nil {
				return err
			}
			signalled, stopListening := listenForSignals(ctx)
			defer stopListening()

			review, err := startInTime(ctx, client, request, flags.timeout)
			if err != nil {
				return err
			}
			if !flags.silent {
				a.screen.note(words.Facts(string(review.ID), text.OneLine(review.Target), shortPath(review.Dir)))
			}
			if flags.noWait && signalled.Err() == nil {
				return withExitCode(a.print(review, func(out *stream) { out.say("%s", review.ID) }), exitFailed)
			}
			watchCtx, cancel := flags.timeout.apply(signalled)
			defer cancel()
			if review, err = a.seeReviewThrough(watchCtx, client, review, flags.silent); err != nil {
				return err
			}
			return a.endReview(review, flags.format, a.printReview(review, flags.format))
		}),
	}
	flags.addTo(cmd)
	a.addEphemeralFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("ephemeral", "no-wait")
	return cmd
}

func startInTime(ctx context.Context, client *drover.Client, request drover.ReviewRequest, timeout timeoutFlag) (drover.Review, error) {
	request.ID = drover.NewReviewID()
	ctx, cancel := timeout.applyToFirstRequest(ctx)
	defer cancel()
	review, err := client.StartReview(ctx, request)
	if errors.Is(err, context.DeadlineExceeded) {
		return review, fmt.Errorf("the daemon did not answer in time; `drover show %s` tells whether it began the review", request.ID)
	}
	return review, err
}

// seeReviewThrough waits for a review that this command owns. A cancelled ctx
// stops the review. A deadline leaves it open, and is no error.
func (a *app) seeReviewThrough(ctx context.Context, client *drover.Client, review drover.Review, silent bool) (drover.Review, error) {
	var watcher reviewWatcher
	if !silent {
		watcher = newReviewProgress(a.screen, 0).show
	}
	review, err := awaitReview(ctx, client, review, watcher)
	a.screen.finish()
	if err == nil || !errors.Is(ctx.Err(), context.Canceled) {
		return review, err
	}
	a.screen.note("stopping")
	a.hurried.Store(true)
	ctx = context.WithoutCancel(ctx)
	stopped, err := client.StopReview(ctx, review.ID)
	if err != nil {
		return review, fmt.Errorf("the review was not stopped (%w), and goes on when the daemon does; use `drover stop %s`", err, review.ID)
	}
	return awaitReview(ctx, client, stopped, nil)
}

// endReview follows the printing of a report, and gives the command its code.
func (a *app) endReview(review drover.Review, format reportFormat, printErr error) error {
	a.reportVerdict(review, format)
	if printErr != nil {
		return withExitCode(printErr, exitFailed)
	}
	return exitWith(verdictCode(review.Verdict))
}

// reportVerdict says on stderr what a person would otherwise not see.
func (a *app) reportVerdict(review drover.Review, format reportFormat) {
	switch {
	case review.Open() && a.ephemeral:
		a.screen.line("The timeout passed, so the review is stopped.")
	case review.Open():
		a.screen.line(clean(fmt.Sprintf("The timeout passed, and the review goes on; use `drover wait %s` or `drover stop %[1]s`.", review.ID)))
	case a.json || format.isDocument():
		a.screen.line(describeVerdict(a.screen.stream, review))
	}
}
