package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// reviewUrgency is on the scale of [urgency].
func reviewUrgency(review drover.Review) int {
	like := drover.Session{State: drover.SessionPaused}
	switch {
	case render.NeedsApproval(review):
		return mostUrgent
	case review.Open():
		like.State = drover.SessionRunning
	case review.Verdict == drover.VerdictHalted:
		like.State = drover.SessionHalted
	case review.Verdict == drover.VerdictStopped, review.Verdict == drover.VerdictClean && review.Apply == "":
		like.State = drover.SessionIdle
	}
	return urgency(like)
}

func printReviews(out *stream, reviews []drover.Review, now time.Time) {
	rows := []row{heading(out, "REVIEW", "STATE", "ROUND", "AGO", "TOKENS", "TARGET")}
	for _, r := range reviews {
		notes := describeWorkerWaits(out, r, now)
		if r.Detail != "" && r.Verdict != drover.VerdictStopped {
			notes = append(notes, text.OneLine(string(r.Detail)))
		}
		if r.Apply != "" && !r.Open() {
			notes = append(notes, describeApply(out, r))
		}
		rows = append(rows, row{notes: notes, cells: []string{
			clean(string(r.ID)), reviewStanding(out, r), orDash(r.Rounds > 0, fmt.Sprint(r.Rounds)), ago(*cmp.Or(r.EndedAt, &r.CreatedAt), now),
			orDash(r.Usage.Tokens > 0, words.Tokens(r.Usage.Tokens)), words.Facts(text.OneLine(r.Target), out.paint(quiet, render.Tally(r.Findings))),
		}})
	}
	out.table(rows)
}

func (a *app) reviewStatus(ctx context.Context, client *drover.Client, id drover.ReviewID) error {
	review, err := client.Review(ctx, id)
	return a.printResult(review, err, func(out *stream) { printReviewStatus(out, review, time.Now()) })
}

func printReviewStatus(out *stream, r drover.Review, now time.Time) {
	field := func(name, value string) { printField(out, name, text.OneLine(value)) }
	field("review", string(r.ID))
	field("target", r.Target)
	field("folder", shortPath(r.Dir))
	field("head", render.Short(r.Head))
	printField(out, "state", words.Facts(reviewStanding(out, r), describeRound(r), text.OneLine(string(r.Activity))))
	field("why", string(r.Detail))
	field("findings", render.Tally(r.Findings))
	field("verify", describeVerify(r))
	field("usage", words.Facts(words.Usage(r.Usage)...))
	field("budget", describeBudget(r.Budget))
	printField(out, "apply", clean(string(r.Apply)))
	if len(r.Workers) == 0 {
		return
	}
	out.line("")
	rows := []row{heading(out, "ROUND", "WORKER", "STATE", "AGENT", "TOKENS", "SESSION")}
	for _, w := range r.Workers {
		rows = append(rows, row{notes: waitNotes(out, w.Wait, now), cells: []string{
			fmt.Sprint(w.Round), workerName(w), workerStanding(out, w), text.OneLine(w.Agent),
			orDash(w.Usage.Tokens > 0, words.Tokens(w.Usage.Tokens)), orDash(w.Session != "", text.OneLine(w.Session)),
		}})
	}
	out.table(rows)
}
