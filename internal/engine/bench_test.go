package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/gate"
	"github.com/drover-sh/drover/internal/home"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/rules/tool"
)

// BenchmarkGate times all that decides a call but the commit: the default policy
// on the real file system, the loop breaker and three budgets. The baseline is
// the first length, and p99-ratio compares each length with it.
func BenchmarkGate(b *testing.B) {
	dir, cfg := b.TempDir(), config.Default()
	if err := os.Mkdir(filepath.Join(dir, ".git"), 0o700); err != nil {
		b.Fatal(err)
	}
	workspace, err := cfg.Policies.Get("")
	if err != nil {
		b.Fatal(err)
	}
	g := gate.New(home.Home{Dir: b.TempDir()}, dir, []string{"HOME=" + b.TempDir()})
	roomy := drover.Budget{Tokens: 1e9, CostMicroUSD: 1e9, ToolCalls: 1e9, WorkMs: 1e9, PerTool: map[string]int64{"bash": 1e9}}
	cfg.Budgets = config.Budgets{Message: roomy, Session: roomy, Day: roomy}
	world := session.World{Now: time.Now(), SlotFree: true, Guards: guardsOf(cfg, "a")}

	decide := func(state session.State, command string) (session.State, session.Judged) {
		full := tool.Call{Name: "Bash", Kind: drover.ToolExecute, Command: command, Dir: dir}
		judged := describeCall(drover.ToolCall{ID: "1", Name: full.Name, Kind: full.Kind, Summary: command}, full)
		judged.Verdict = g.Decide(workspace, full)
		state, _ = session.Step(state, session.ToolStarted{Call: judged.Call}, world)
		state, duties := session.Step(state, session.ToolAsks{Ticket: 1, Judged: judged}, world)
		if len(duties.Effects) != 1 || duties.Effects[0] != (session.AnswerTool{Ticket: 1, Allow: true}) {
			b.Fatalf("%s was not allowed: %+v", command, duties)
		}
		return state, judged
	}

	var baseline time.Duration
	for _, length := range []int{10, 1000, 100_000} {
		state := session.State{Name: "s", Dir: dir}
		for _, input := range []session.Input{session.Submit{Message: drover.Message{ID: "m"}}, session.Started{}, session.Receipt{}} {
			state, _ = session.Step(state, input, world)
		}
		for i := range length {
			var judged session.Judged
			state, judged = decide(state, fmt.Sprintf("go test -run Test%d ./...", i))
			judged.Step = judged.Step.Returned("ok", false)
			state, _ = session.Step(state, session.ToolEnded{Judged: judged}, world)
		}
		b.Run(fmt.Sprint("calls=", length), func(b *testing.B) {
			commands := []string{"go test ./... 2>&1 | tail -20", "git status && git diff --stat", "npm run build", "grep -rn TODO src"}
			var took []time.Duration
			for b.Loop() {
				began := time.Now()
				decide(state, commands[len(took)%len(commands)])
				took = append(took, time.Since(began))
			}
			slices.Sort(took)
			p99 := took[len(took)*99/100]
			if baseline == 0 {
				baseline = p99
			}
			b.ReportMetric(float64(took[len(took)/2].Nanoseconds())/1e3, "p50-µs")
			b.ReportMetric(float64(p99.Nanoseconds())/1e3, "p99-µs")
			b.ReportMetric(float64(p99)/float64(baseline), "p99-ratio")
		})
	}
}
