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

func (u usage) total() int64 {
	return bounded(u.Input) + bounded(u.Output) + bounded(u.CacheRead) + bounded(u.CacheWrite)
}

// modelSpend is what one model used between two results.
type modelSpend struct {
	InputTokens, OutputTokens                      float64
	CacheReadInputTokens, CacheCreationInputTokens float64
	CostUSD                                        float64
}

// bounded makes a number from the wire safe to add up and to scale.
func bounded(n float64) int64 { return int64(math.Round(min(max(n, 0), 1e12))) }

// A meter counts a turn's tokens as they stream, so that a budget can stop it,
// and lets each result add the calls that no frame showed.
type meter struct {
	calls map[string]usage
	// ahead is how much was counted live and is not yet in a result.
	ahead int64
}

// observe takes one of a call's running totals, which may leave fields out.
func (m *meter) observe(messageID string, now usage) agent.Spent {
	if m.calls == nil {
		m.calls = map[string]usage{}
	}
	before := m.calls[messageID]
	now = usage{
		max(before.Input, now.Input), max(before.Output, now.Output),
		max(before.CacheRead, now.CacheRead), max(before.CacheWrite, now.CacheWrite),
	}
	m.calls[messageID] = now
	more := now.total() - before.total()
	m.ahead += more
	return agent.Spent{Tokens: more}
}

func (m *meter) reconcile(models map[string]modelSpend) agent.Spent {
	var spent agent.Spent
	for _, s := range models {
		spent.Tokens += usage{s.InputTokens, s.OutputTokens, s.CacheReadInputTokens, s.CacheCreationInputTokens}.total()
		spent.CostMicroUSD += bounded(s.CostUSD * 1e6)
	}
	counted := min(spent.Tokens, m.ahead)
	spent.Tokens -= counted
	m.ahead -= counted
	return spent
}

func (t *translator) spend(spent agent.Spent) {
	if spent != (agent.Spent{}) {
		t.Emit(spent)
	}
}
