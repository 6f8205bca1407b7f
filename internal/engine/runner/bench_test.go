package runner

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/policy"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/home"
)

// BenchmarkGate times what decides a call, with the default policy on the real
// file system, the loop breaker and three budgets. "checks" is those three alone,
// and "steps" adds all else that the call changes in its session, up to the
// commit. p99-ratio is to the shortest session.
func BenchmarkGate(b *testing.B) {
	for _, part := range []struct {
		name   string
		decide func(*gateBench, string)
	}{{"checks", (*gateBench).checks}, {"steps", func(g *gateBench, command string) { g.steps(command) }}} {
		var baseline time.Duration
		for _, length := range []int{10, 100_000} {
			b.Run(fmt.Sprint(part.name, "/calls=", length), func(b *testing.B) {
				g := newGateBench(b, length)
				commands := []string{"go test ./... 2>&1 | tail -20", "git status && git diff --stat", "npm run build", "grep -rn TODO src"}
				var took []time.Duration
				for b.Loop() {
					began := time.Now()
					part.decide(g, commands[len(took)%len(commands)])
					took = append(took, time.Since(began))
				}
				slices.Sort(took)
				p99 := took[len(took)*99/100]
				baseline = cmp.Or(baseline, p99)
				b.ReportMetric(float64(took[len(took)/2].Nanoseconds())/1e3, "p50-µs")
				b.ReportMetric(float64(p99.Nanoseconds())/1e3, "p99-µs")
				b.ReportMetric(float64(p99)/float64(baseline), "p99-ratio")
			})
		}
	}
}

type gateBench struct {
	*testing.B
	gate   *gate.Gate
	policy policy.Policy
	state  session.State
	world  session.World
}

// newGateBench has a turn that has made so many calls.
func newGateBench(b *testing.B, calls int) *gateBench {
	dir, cfg := b.TempDir(), config.Default()
	roomy := drover.Budget{Tokens: 1e9, CostMicroUSD: 1e9, ToolCalls: 1e9, WorkMs: 1e9}
	guards := session.Guards{DefaultPolicy: cfg.Policies.Default, LoopBreaker: cfg.LoopBreaker, MessageBudget: roomy, SessionBudget: roomy, DayBudget: roomy}
	g := &gateBench{
		B: b, gate: gate.New(home.Home{Dir: b.TempDir()}, dir, []string{"HOME=" + b.TempDir()}),
		state: session.State{Name: "s", Dir: dir}, world: session.World{Now: time.Now(), SlotFree: true, Guards: guards},
	}
	g.policy, _ = policy.BuiltIn(cfg.Policies.Default)
	for _, input := range []session.Input{session.Submit{Message: drover.Message{ID: "m"}}, session.Started{}, session.Receipt{}} {
		g.state, _ = session.Step(g.state, input, g.world)
	}
	for i := range calls {
		state, judged := g.steps(fmt.Sprintf("go test -run Test%d ./...", i))
		judged.Step = judged.Step.Returned("ok", false)
		g.state, _ = session.Step(state, session.ToolEnded{Judged: judged}, g.world)
	}
	return g
}

func (g *gateBench) judge(command string) session.Judged {
	full := tool.Call{Name: "Bash", Kind: drover.ToolExecute, Command: command, Dir: g.state.Dir}
	judged := describeCall(drover.ToolCall{ID: "1", Name: full.Name, Kind: full.Kind, Summary: command}, full)
	judged.Verdict = g.gate.Decide(g.policy, full)
	return judged
}

func (g *gateBench) checks(command string) {
	judged := g.judge(command)
	ledger := g.state.Ledger(g.world, g.state.Front().Budget, drover.Budget{}).With(g.state.Work.Spent)
	_, breach := ledger.Charge(judged.Call)
	_, looping := g.state.Work.Loops.Own.Before(judged.Step)
	if judged.Verdict.Action != drover.ActionAllow || breach.Found() || ledger.Exhausted().Found() || looping.Kind != loop.Pass {
		g.Fatalf("%s was not allowed", command)
	}
}

func (g *gateBench) steps(command string) (session.State, session.Judged) {
	judged := g.judge(command)
	state, _ := session.Step(g.state, session.ToolStarted{Call: judged.Call}, g.world)
	state, duties := session.Step(state, session.ToolAsks{Ticket: 1, Judged: judged}, g.world)
	if len(duties.Effects) != 1 || duties.Effects[0] != (session.AnswerTool{Ticket: 1, Allow: true}) {
		g.Fatalf("%s was not allowed: %+v", command, duties)
	}
	return state, judged
}
