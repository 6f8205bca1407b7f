package codex

import "github.com/drover-sh/drover/internal/agent"

// usage counts tokens. The input includes what came from the cache. Codex's own
// sum is of no use: when the context overflows, it becomes the window's size.
type usage struct{ InputTokens, CachedInputTokens, OutputTokens int64 }

func (u usage) plausible() usage {
	const most = 1 << 50
	input := min(max(u.InputTokens, 0), most)
	return usage{input, min(max(u.CachedInputTokens, 0), input), min(max(u.OutputTokens, 0), most)}
}

func (u usage) plus(v usage) usage {
	return usage{u.InputTokens + v.InputTokens, u.CachedInputTokens + v.CachedInputTokens, u.OutputTokens + v.OutputTokens}.plausible()
}

// beyond returns what u has that v has not.
func (u usage) beyond(v usage) usage {
	return u.plus(usage{-v.InputTokens, -v.CachedInputTokens, -v.OutputTokens})
}

// A meter counts each thread's tokens once. A hook tells them as a reply ends.
// The thread's total has them only when the reply's tool calls are done.
type meter map[string]reading

type reading struct {
	known bool
	total usage
	// ahead has been counted, and is not yet in the total.
	ahead usage
}

// advance returns what a hook's report adds.
func (m meter) advance(thread string, used usage) usage {
	r := m[thread]
	r.ahead = r.ahead.plus(used.plausible())
	m[thread] = r
	return used.plausible()
}

// observe returns what a total adds, and whether it grew at all. A thread's
// first total may include what it used under an earlier process: then only the
// last model call counts, and only if it is live, not repeated on resuming.
func (m meter) observe(thread string, total, last usage, live bool) (added usage, grew bool) {
	r, total := m[thread], total.plausible()
	var growth usage
	switch {
	case r.known:
		growth = total.beyond(r.total)
	case live:
		growth = total.beyond(total.beyond(last.plausible()))
	}
	m[thread] = reading{known: true, total: total, ahead: r.ahead.beyond(growth)}
	return growth.beyond(r.ahead), growth != usage{}
}

func (t *translator) readTotal(p *params) {
	live := p.TurnID != "" && t.runs[p.ThreadID] == p.TurnID
	added, grew := t.meter.observe(p.ThreadID, p.TokenUsage.Total, p.TokenUsage.Last, live)
	t.spend(added)
	t.finishItemless(p.ThreadID)
	if t.turn != nil {
		t.turn.limits.afterSuccess = grew
	}
}

func (t *translator) spend(u usage) {
	if u != (usage{}) {
		t.Emit(agent.Spent{Tokens: u.InputTokens + u.OutputTokens, Cached: u.CachedInputTokens, Output: u.OutputTokens})
	}
}
