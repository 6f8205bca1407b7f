package claude

import (
	"math"

	"github.com/drover-sh/drover/internal/agent"
)

// usage is one model call's tokens so far.
type usage struct {
	Input      float64 `json:"input_tokens"`
	Output     float64 `json:"output_tokens"`
	CacheRead  float64 `json:"cache_read_input_tokens"`
	CacheWrite float64 `json:"cache_creation_input_tokens"`
}

func (u usage) tally() tally {
	return tally{input: bounded(u.Input) + bounded(u.CacheRead) + bounded(u.CacheWrite), output: bounded(u.Output)}
}

// spendByModel is what each model used.
type spendByModel map[string]struct {
	InputTokens, OutputTokens                      float64
	CacheReadInputTokens, CacheCreationInputTokens float64
	CostUSD                                        float64
}

func (models spendByModel) tally() (sum tally) {
	for _, s := range models {
		sum = sum.plus(usage{s.InputTokens, s.OutputTokens, s.CacheReadInputTokens, s.CacheCreationInputTokens}.tally())
		sum.microUSD += bounded(s.CostUSD * 1e6)
	}
	return sum
}

// bounded makes a number from the wire safe to add up and to scale.
func bounded(n float64) int64 { return int64(math.Round(min(max(n, 0), 1e12))) }

// A tally keeps apart the amounts that become known at different times.
type tally struct{ input, output, microUSD int64 }

func (a tally) plus(b tally) tally {
	return tally{a.input + b.input, a.output + b.output, a.microUSD + b.microUSD}
}

func (a tally) minus(b tally) tally {
	return tally{a.input - b.input, a.output - b.output, a.microUSD - b.microUSD}
}

func (a tally) atLeast(b tally) tally {
	return tally{max(a.input, b.input), max(a.output, b.output), max(a.microUSD, b.microUSD)}
}

// A meter has three views of what the process has spent. Each can lag, so it
// tells the highest, and never their sum.
type meter struct {
	// streamed is from frames, which have no cost, no side call, and only a
	// placeholder for a subagent's output.
	streamed tally
	calls    map[string]tally
	// settled is from results, which are exact but come late.
	settled tally
	// live is from readings of the CLI's totals. Those include earlier processes
	// and start afresh with /clear, so each turn's first one sets the offset.
	live   tally
	offset *tally

	told tally
}

// observe takes one of a call's running totals, which may leave fields out.
func (m *meter) observe(messageID string, now usage) agent.Spent {
	if m.calls == nil {
		m.calls = map[string]tally{}
	}
	before := m.calls[messageID]
	m.calls[messageID] = before.atLeast(now.tally())
	m.streamed = m.streamed.plus(m.calls[messageID].minus(before))
	return m.unreported()
}

func (m *meter) read(r reading) agent.Spent {
	if m.offset == nil {
		m.offset = new(r.most.minus(m.live))
	}
	m.live = m.live.atLeast(r.least.minus(*m.offset))
	return m.unreported()
}

func (m *meter) reconcile(sinceLastResult spendByModel) agent.Spent {
	m.settled = m.settled.plus(sinceLastResult.tally())
	m.streamed, m.live = m.streamed.atLeast(m.settled), m.live.atLeast(m.settled)
	return m.unreported()
}

// endTurn lets go of streams that the CLI never counted, such as cut ones,
// which would otherwise hide as much of a later turn.
func (m *meter) endTurn() {
	*m = meter{streamed: m.live, settled: m.settled, live: m.live, told: m.live}
}

func (m *meter) unreported() agent.Spent {
	before := m.told
	m.told = before.atLeast(m.streamed).atLeast(m.live)
	more := m.told.minus(before)
	return agent.Spent{Tokens: more.input + more.output, CostMicroUSD: more.microUSD}
}

// spend reports whether there was anything to tell.
func (t *translator) spend(spent agent.Spent) bool {
	unreported := spent != agent.Spent{}
	if unreported {
		t.Emit(spent)
	}
	return unreported
}
