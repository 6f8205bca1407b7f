package codex

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/agent/jsonl"
)

// FuzzFrames checks that no output of Codex, in any order with the engine's
// calls, makes the events break their contract.
func FuzzFrames(f *testing.F) {
	for _, s := range deliveryScenes() {
		f.Add(strings.Join(s.steps, "\n"))
	}
	for _, s := range slices.Concat(turnScenes(), guardScenes()) {
		f.Add(strings.Join(slices.Concat(underWay(), s.steps), "\n"))
	}
	f.Fuzz(func(t *testing.T, steps string) {
		p, lines := newPlay(), jsonl.NewReader(strings.NewReader(steps))
		var order agenttest.Order
		for line, err := lines.Next(); err == nil; line, err = lines.Next() {
			step := string(line)
			if (step == deliver || step == compactFirst || step == deliverPDF) && !order.BeginTurn() {
				continue
			}
			for _, event := range p.do(step) {
				ok := order.Next(event)
				if spent, is := event.(agent.Spent); is {
					ok = spent.Tokens > 0
				}
				if !ok {
					t.Fatalf("%s is out of place in %q", sketch(event), p.log)
				}
			}
		}
	})
}
