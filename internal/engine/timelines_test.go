package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// chart has each session's spans in whole minutes from the start of the period.
func (r *rig) chart(since time.Time) (map[string][]string, drover.Recap) {
	tracks, err := r.store.Tracks(r.Context(), store.TrackFilter{}, since)
	r.settle(err)
	chart, spans := recap.Chart(tracks, since, r.Now()), map[string][]string{}
	for _, line := range chart.Timelines {
		for _, span := range line.Spans {
			if from, to := span.From.Sub(since).Round(time.Minute), span.To.Sub(since).Round(time.Minute); from != to {
				spans[line.Session] = append(spans[line.Session], fmt.Sprintf("%.0f-%.0f %s %s", from.Minutes(), to.Minutes(), span.State, span.Cause))
			}
		}
	}
	return spans, chart
}

func TestTimelinesTellANightAsItWas(t *testing.T) {
	withRig(t, "max_parallel = 1\ncontinue = { reset_margin = '0s', stall = '1h' }", func(r *rig) {
		evening := r.Now()
		r.send("first", "f")
		r.after(time.Millisecond)
		r.send("second", "s")
		r.after(5 * time.Minute)
		resets := r.Now().Add(time.Hour)
		r.emit("first", agent.Receipt{}, agent.Spent{Tokens: 100, CostMicroUSD: 7}, agent.PlanUsage{Windows: []recovery.Window{{Name: "5h", Used: 0.58, ResetsAt: resets}}})
		r.after(5 * time.Minute)
		r.fail("first", limitFor2h)

		// No daemon runs from the middle of the wait until an hour after its end.
		r.after(time.Hour)
		r.stop()
		r.after(2 * time.Hour)
		r.start()
		r.after(time.Second)
		r.emit("first", agent.Receipt{}, agent.Spent{Tokens: 10, CostMicroUSD: 1})
		r.after(10 * time.Minute)
		r.answer("first")
		r.emit("second", agent.Receipt{})
		r.after(20 * time.Minute)

		// What a crash cuts off was not at work meanwhile.
		r.store.full.Store(true)
		r.stop()
		r.store.full.Store(false)
		r.after(30 * time.Minute)
		r.start()
		r.after(firstBackoff)
		r.fail("second", "400 invalid request")
		r.after(10 * time.Minute)

		spans, chart := r.chart(evening)
		assert.Equal(r, map[string][]string{
			"first": {"0-10 running ", "10-130 waiting account_held", "130-190 waiting daemon_down", "190-200 running "},
			"second": {
				"0-10 waiting no_free_slot", "10-130 waiting account_held", "130-190 waiting daemon_down", "190-200 waiting account_held",
				"200-220 running ", "220-250 waiting daemon_down", "250-260 paused ",
			},
		}, spans)
		assert.Equal(r, drover.Usage{Tokens: 110, CostMicroUSD: 8}, chart.Usage)
		assert.Equal(r, chart.Usage, chart.Spend[len(chart.Spend)-1].Usage)

		// A later period has only its own part of the time and the spend.
		spans, chart = r.chart(evening.Add(3 * time.Hour))
		assert.Equal(r, []string{"0-10 waiting daemon_down", "10-20 running "}, spans["first"])
		assert.Equal(r, drover.Usage{Tokens: 10, CostMicroUSD: 1}, chart.Usage)

		outcomes, err := r.store.Outcomes(r.Context(), evening)
		r.settle(err)
		assert.Equal(r, map[drover.Outcome]int{drover.OutcomeCompleted: 1, drover.OutcomeFailed: 1}, outcomes)
		windows, err := r.store.PlanWindows(r.Context())
		r.settle(err)
		assert.Equal(r, []store.AccountWindow{{Account: "a", PlanWindow: drover.PlanWindow{Name: "5h", UsedPercent: 58, ResetsAt: &resets, SeenAt: resets.Add(-time.Hour)}}}, windows)
	})
}
