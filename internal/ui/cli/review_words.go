package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
)

// reviewStanding is a review's verdict, or else what it is doing.
func reviewStanding(out *stream, review drover.Review) string {
	return out.paintAs(render.Standing(review))
}

// describeVerdict is the last lines about a review.
func describeVerdict(out *stream, review drover.Review) string {
	facts := []string{text.OneLine(string(review.Activity)), render.Tally(review.Findings), describeRound(review)}
	if !review.Open() {
		facts = []string{render.Tally(review.Findings), words.Count(review.Rounds, "round")}
	}
	if review.EndedAt != nil {
		facts = append(facts, words.Span(review.EndedAt.Sub(review.CreatedAt)))
	}
	facts = append(append(facts, words.Usage(review.Usage)...), string(review.ID))
	lines := []string{reviewStanding(out, review) + out.paint(quiet, separator+words.Facts(facts...))}
	if review.Detail != "" {
		lines = append(lines, clean(string(review.Detail)))
	}
	if standing := render.PullStanding(review.Pull); standing != "" {
		lines = append(lines, standing)
	}
	if review.Pull != nil && review.Pull.ReadyToMerge {
		lines = append(lines, "Ready to merge: "+text.OneLine(review.Pull.URL))
	}
	if unseen := words.Unreviewed(review.LeftOut); unseen != "" {
		lines = append(lines, clean(unseen))
	}
	if review.Apply != "" {
		lines = append(lines, describeApply(out, review))
	} else if review.Branch != "" {
		lines = append(lines, "The fixer's commits that did not land are on branch "+text.OneLine(string(review.Branch))+".")
	}
	return strings.Join(lines, "\n")
}

func describeApply(out *stream, review drover.Review) string {
	return "To apply the fixes: " + out.paint(strong, string(review.Apply))
}

func describeRound(review drover.Review) string {
	if review.Rounds == 0 {
		return ""
	}
	if !review.Fix {
		return fmt.Sprintf("round %d", review.Rounds)
	}
	return fmt.Sprintf("round %d/%d", review.Rounds, review.MaxRounds)
}

func describeVerify(review drover.Review) string {
	command := text.OneLine(string(review.Verify))
	switch {
	case render.VerifyStanding(review) == "":
		return command
	case review.Verified:
		return withDetail(command, "passed")
	}
	return withDetail(command, "not passed")
}

func workerName(w drover.Worker) string {
	name := text.OneLine(cmp.Or(w.Angle, string(w.Role)))
	if w.Parts > 1 {
		return fmt.Sprintf("%s %d/%d", name, w.Part, w.Parts)
	}
	return name
}

func workerStanding(out *stream, w drover.Worker) string {
	tones := map[drover.WorkerState]tone{
		drover.WorkerPending: quiet, drover.WorkerRunning: active, drover.WorkerWaiting: warning,
		drover.WorkerDone: good, drover.WorkerFailed: bad,
	}
	return out.paint(tones[w.State], string(w.State))
}

func describeWorkerWait(out *stream, w drover.Worker, now time.Time) string {
	return workerName(w) + ": " + describeWait(out, *w.Wait, now)
}

func describeWorkerWaits(out *stream, review drover.Review, now time.Time) []string {
	var lines []string
	for _, w := range review.Workers {
		if w.Wait != nil {
			lines = append(lines, describeWorkerWait(out, w, now))
		}
	}
	return lines
}
