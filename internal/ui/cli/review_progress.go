package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/text"
)

// maxLiveWorkers keeps the live rows on the screen, where they can be erased.
const maxLiveWorkers = 8

// A reviewWatcher is shown a review a few times a second, and at its end.
type reviewWatcher func(drover.Review)

// awaitReview returns the review with its verdict, or as last seen. The passing of
// ctx's deadline is no error. The watcher may be nil.
func awaitReview(ctx context.Context, client *drover.Client, review drover.Review, watcher reviewWatcher) (drover.Review, error) {
	next := client.WaitForReview
	if watcher == nil {
		watcher = func(drover.Review) {}
	} else {
		next = func(ctx context.Context, id drover.ReviewID) (drover.Review, error) {
			if err := sleep.For(ctx, redrawEvery); err != nil {
				return drover.Review{}, err
			}
			return client.Review(ctx, id)
		}
	}
	for watcher(review); review.Open() || review.RetriedAs != ""; watcher(review) {
		latest, err := next(ctx, cmp.Or(review.RetriedAs, review.ID))
		if errors.Is(err, context.DeadlineExceeded) {
			review = lastSeenReview(ctx, client, review)
			watcher(review)
			return review, nil
		} else if err != nil {
			return review, err
		}
		review = latest
	}
	return review, nil
}

// lastSeenReview takes a quick look at a review, even after the timeout.
func lastSeenReview(ctx context.Context, client *drover.Client, review drover.Review) drover.Review {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if latest, err := client.Review(ctx, review.ID); err == nil {
		return latest
	}
	return review
}

// A reviewProgress shows one review on its way.
type reviewProgress struct {
	screen *screen
	// shown counts the lines of the log that need no showing.
	shown int
	// told has the waits at the last look, each of which has had its line.
	told map[string]bool
}

func newReviewProgress(s *screen, shown int) *reviewProgress {
	return &reviewProgress{screen: s, shown: shown}
}

func (p *reviewProgress) show(review drover.Review) {
	out, now := p.screen.stream, time.Now()
	for ; p.shown < len(review.Log); p.shown++ {
		p.screen.line(text.OneLine(review.Log[p.shown].Text))
	}
	waits := map[string]bool{}
	for _, w := range review.Workers {
		if w.Wait == nil {
			continue
		}
		key := fmt.Sprint(w.Round, workerName(w), waitKey(*w.Wait))
		if waits[key] = true; !p.told[key] {
			p.screen.line(out.paint(warning, "! ") + describeWorkerWait(out, w, now))
		}
	}
	p.told = waits
	p.screen.setStatus(strings.Join(liveRows(out, review, now), "\n"))
}

func liveRows(out *stream, review drover.Review, now time.Time) []string {
	if !review.Open() {
		return nil
	}
	facts := append([]string{describeRound(review), words.Span(now.Sub(review.CreatedAt))}, words.Usage(review.Usage)...)
	head := out.paint(active, cmp.Or(text.OneLine(string(review.Activity)), "working")) + out.paint(quiet, separator+words.Facts(facts...))

	workers := slices.DeleteFunc(slices.Clone(review.Workers), func(w drover.Worker) bool { return w.Round != review.Rounds })
	if len(workers) > maxLiveWorkers {
		order := []drover.WorkerState{drover.WorkerWaiting, drover.WorkerRunning, drover.WorkerFailed, drover.WorkerPending, drover.WorkerDone}
		slices.SortStableFunc(workers, func(a, b drover.Worker) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	}
	var rows []row
	for _, w := range workers[:min(len(workers), maxLiveWorkers)] {
		state := workerStanding(out, w)
		if w.Wait != nil && w.Wait.Until != nil && w.Wait.Until.After(now) {
			state += out.paint(warning, " "+words.Span(w.Wait.Until.Sub(now)))
		}
		spend := out.paint(quiet, words.Facts(words.Usage(w.Usage)...))
		rows = append(rows, row{cells: []string{"  " + workerName(w), out.paint(quiet, text.OneLine(w.Agent)), state, spend}})
	}
	lines := append([]string{head}, out.lineUp(rows)...)
	if more := len(workers) - len(rows); more > 0 {
		lines = append(lines, out.paint(quiet, fmt.Sprintf("  and %d more", more)))
	}
	return lines
}
