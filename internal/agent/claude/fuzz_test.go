package claude

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
)

// FuzzFrames checks that no output of the CLI, in any order with the engine's
// calls, makes the events break their contract.
func FuzzFrames(f *testing.F) {
	for _, s := range deliveryScenes() {
		f.Add(strings.Join(s.steps, "\n"))
	}
	for _, s := range turnScenes() {
		f.Add(strings.Join(slices.Concat(underWay(), s.steps), "\n"))
	}
	f.Fuzz(func(t *testing.T, steps string) {
		p := newPlay()
		var order agenttest.Order
		for step := range strings.SplitSeq(steps, "\n") {
			if (step == deliver || step == compactFirst) && !order.BeginTurn() {
				continue
			}
			p.events = nil
			for _, event := range p.do(step).events {
				received, ok := order.Received(), order.Next(event)
				switch e := event.(type) {
				case agent.TurnEnded:
					ok = ok && received
				case agent.Spent:
					ok = e.Tokens >= 0 && e.CostMicroUSD >= 0
				case agent.PlanUsage:
					ok = e.Overage || len(e.Windows) > 0
				case agent.Moved:
					ok = e.Conversation != ""
				}
				if !ok {
					t.Fatalf("%s is out of place in %q", sketch(event), p.log)
				}
			}
		}
	})
}
