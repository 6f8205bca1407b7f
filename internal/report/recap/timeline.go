// Package recap works out what happened in a period, and what needs a person now. It is the pure part of
// package report: [Make] turns [Facts] into a recap, and does no I/O.
package recap

import (
	"cmp"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

const (
	// spendPoints is more than a plot has room for.
	spendPoints = 200
)

// A Track is one session's transitions in a period, after the last one before it.
// It ends with a transition of the present.
type Track struct {
	Review      drover.ReviewID
	Transitions []session.Transition
}

// Timeline returns the part of a track that lies in a period.
func (t Track) Timeline(since, until time.Time) drover.Timeline {
	line := drover.Timeline{Session: t.Transitions[0].Session, Review: t.Review, Spans: []drover.Span{}, Effort: noEffort()}
	for i, transition := range t.Transitions {
		span := drover.Span{From: transition.At, To: until, State: transition.State, Cause: transition.Cause}
		if i+1 < len(t.Transitions) && t.Transitions[i+1].At.Before(until) {
			span.To = t.Transitions[i+1].At
		}
		if span.From.Before(since) {
			span.From = since
		}
		if span.State == drover.SessionIdle || !span.To.After(span.From) {
			continue
		}
		if last := len(line.Spans) - 1; last >= 0 && continues(line.Spans[last], span) {
			line.Spans[last].To = span.To
		} else {
			line.Spans = append(line.Spans, span)
		}
	}
	for _, span := range line.Spans {
		if length := span.To.Sub(span.From).Milliseconds(); span.State == drover.SessionRunning {
			line.WorkMs += length
		} else if span.Cause != "" {
			line.WaitedMs[span.Cause] += length
		}
	}
	for _, step := range t.spending(since) {
		line.Usage = line.Usage.Plus(step.Usage)
	}
	return line
}

func continues(before, after drover.Span) bool {
	return before.To.Equal(after.From) && before.State == after.State && before.Cause == after.Cause
}

func noEffort() drover.Effort { return drover.Effort{WaitedMs: map[drover.WaitCause]int64{}} }

// spending returns what each transition in the period adds to the one before it.
func (t Track) spending(since time.Time) (steps []drover.SpendPoint) {
	for i, transition := range t.Transitions[1:] {
		before := t.Transitions[i].Spent
		if transition.At.After(since) && transition.Spent != before {
			steps = append(steps, drover.SpendPoint{Time: transition.At, Usage: drover.Usage{
				Tokens:       transition.Spent.Tokens - before.Tokens,
				CostMicroUSD: transition.Spent.CostMicroUSD - before.CostMicroUSD,
				ToolCalls:    transition.Spent.ToolCalls - before.ToolCalls,
			}})
		}
	}
	return steps
}

// Chart returns a recap that has only the timelines and the spend of some tracks.
func Chart(tracks []Track, since, until time.Time) drover.Recap {
	r := drover.Recap{Since: since, Until: until, Effort: noEffort(), Timelines: []drover.Timeline{}}
	var steps []drover.SpendPoint
	for _, track := range tracks {
		line := track.Timeline(since, until)
		r.Usage, r.WorkMs = r.Usage.Plus(line.Usage), r.WorkMs+line.WorkMs
		for cause, waited := range line.WaitedMs {
			r.WaitedMs[cause] += waited
		}
		if len(line.Spans) > 0 {
			r.Timelines = append(r.Timelines, line)
		}
		steps = append(steps, track.spending(since)...)
	}
	slices.SortFunc(r.Timelines, func(a, b drover.Timeline) int {
		return cmp.Or(a.Spans[0].From.Compare(b.Spans[0].From), cmp.Compare(a.Session, b.Session))
	})
	r.Spend = runningTotal(steps)
	return r
}

func runningTotal(steps []drover.SpendPoint) []drover.SpendPoint {
	slices.SortStableFunc(steps, func(a, b drover.SpendPoint) int { return a.Time.Compare(b.Time) })
	points, stride := []drover.SpendPoint{}, len(steps)/spendPoints+1
	var total drover.Usage
	for i, step := range steps {
		// Counting from the end keeps the last point, which is the total.
		if total = total.Plus(step.Usage); (len(steps)-1-i)%stride == 0 {
			points = append(points, drover.SpendPoint{Time: step.Time, Usage: total})
		}
	}
	return points
}
