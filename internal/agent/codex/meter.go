package codex

// usage counts tokens. The input includes what came from the cache. Codex's own
// sum is of no use: when the context overflows, it becomes the window's size.
type usage struct{ InputTokens, OutputTokens int64 }

func (u usage) tokens() int64 {
	const implausible = 1 << 50
	return min(max(u.InputTokens, 0), implausible) + min(max(u.OutputTokens, 0), implausible)
}

// A meter has the last known total of each thread.
type meter map[string]int64

// observe returns the tokens that an update adds. A thread's first update may
// include what it used under an earlier process: then only the last model call
// counts, and only if it is live, not repeated on resuming.
func (m meter) observe(thread string, total, last usage, live bool) int64 {
	before, known := m[thread]
	m[thread] = total.tokens()
	switch {
	case known:
		return max(total.tokens()-before, 0)
	case live:
		return min(last.tokens(), total.tokens())
	default:
		return 0
	}
}
