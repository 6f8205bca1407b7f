package codex

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/agent"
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
		var inTurn, received bool
		open := map[string]bool{}
		for line, err := lines.Next(); err == nil; line, err = lines.Next() {
			step := string(line)
			if step == deliver || step == compactFirst || step == deliverPDF {
				if inTurn {
					continue
				}
				inTurn = true
			}
			for _, event := range p.do(step) {
				ok := received
				switch e := event.(type) {
				case agent.Receipt:
					ok, received = inTurn && !received, true
				case agent.Undelivered:
					ok, inTurn = inTurn && !received, false
				case agent.TurnEnded:
					ok, inTurn, received = inTurn && len(open) == 0 && e.Kind != 0, false, false
				case agent.ToolStarted:
					ok, open[e.Call.ID] = received && !open[e.Call.ID], true
				case agent.ToolAsks:
					ok = open[e.Call.ID]
				case agent.ToolEnded:
					ok = open[e.Call.ID]
					delete(open, e.Call.ID)
				case agent.Spent:
					ok = e.Tokens > 0
				case agent.Notice:
					ok = inTurn && e.Quiet >= 0
				}
				if !ok {
					t.Fatalf("%s is out of place in %q", sketch(event), p.log)
				}
			}
		}
	})
}
