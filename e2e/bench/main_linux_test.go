// Package bench measures the built binary, with full durability and its guards
// on. Each figure comes with a baseline from the same run. See docs/performance.md.
package bench

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/drover-sh/drover/e2e/sandbox"
)

var (
	binary    = flag.String("drover", "", "the full `path` of the binary to measure")
	peerTools = flag.String("peer-tools", "", "the `folder` with the programs that the peers need")
	steady    = flag.Duration("steady", 0, "how long BenchmarkSteadyLoad runs")
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == probeArgument {
		runProbe()
	}
	os.Exit(sandbox.Isolate(m))
}

// A figure is one row of the results.
type figure struct {
	what, unit       string
	drover, baseline float64
	// One of these bounds drover's figure over the baseline, or the figure itself if there is none.
	atMost, atLeast float64
}

func report(b *testing.B, figures ...figure) {
	b.ReportMetric(0, "ns/op")
	for _, f := range figures {
		judged, line := f.drover, fmt.Sprintf("%-44s %9.3f %-5s", f.what, f.drover, f.unit)
		if f.baseline != 0 {
			judged = f.drover / f.baseline
			line += fmt.Sprintf(" baseline %9.3f  ratio %.4g", f.baseline, judged)
		}
		verdict := map[bool]string{true: "met", false: "MISSED"}
		if f.atMost != 0 {
			line += fmt.Sprintf("  target <= %g %s", f.atMost, verdict[judged <= f.atMost])
		} else if f.atLeast != 0 {
			line += fmt.Sprintf("  target >= %g %s", f.atLeast, verdict[judged >= f.atLeast])
		}
		fmt.Println("  " + line)
	}
}

// Samples are in milliseconds.
type samples []float64

func (s *samples) add(d time.Duration) { *s = append(*s, milliseconds(d)) }

func (s *samples) time(do func()) {
	began := time.Now()
	do()
	s.add(time.Since(began))
}

func (s samples) at(quantile float64) float64 {
	return slices.Sorted(slices.Values(s))[int(quantile*float64(len(s)-1))]
}

func (s samples) median() float64 { return s.at(0.5) }

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// inTurns times each action in turn, so that a change in the machine's speed
// falls on all alike. The first tenth of the rounds only warms up.
func inTurns(rounds int, actions ...func()) []samples {
	all := make([]samples, len(actions))
	for range rounds + rounds/10 {
		for i, action := range actions {
			all[i].time(action)
		}
	}
	for i := range all {
		all[i] = all[i][rounds/10:]
	}
	return all
}
