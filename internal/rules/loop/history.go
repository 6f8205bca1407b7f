package loop

import "slices"

// A History is an agent's latest steps, as far as they may be part of a loop.
// It is a value: methods return a new one. The zero value is ready.
//
// Its JSON is a storage format, and holds hashes alone. If the way to hash
// changes, the steps after an upgrade look new once, which is harmless.
type History struct {
	// Calls are the latest calls that returned, oldest first. Text between them plays no part.
	Calls []entry `json:"calls,omitempty"`
	// Awaited is the latest call that passed the gate, is not of the cycle, and has not returned.
	// It may change what the cycle's calls return, so none is refused meanwhile.
	Awaited mark `json:"awaited,omitzero"`
	// Warning lasts from a refusal until the agent does something else.
	Warning warning `json:"warning,omitzero"`
	// Drought catches, later, what is not a short cycle of the very same calls.
	Drought staleness `json:"drought,omitzero"`
	// Talk is the text since the last call.
	Talk talk `json:"talk,omitzero"`
}

// A warning is a cycle that the agent was told to leave.
type warning struct {
	Cycle  []entry `json:"cycle"`
	Rounds int     `json:"rounds"`
	// Tries counts each call's repeats apart, since the agent sends a whole
	// round of parallel calls before it can read the first refusal.
	Tries [maxCycle]int `json:"tries"`
}

// IsZero reports whether there is nothing to remember.
func (h History) IsZero() bool {
	return len(h.Calls) == 0 && h.Awaited == 0 && len(h.Warning.Cycle) == 0 && len(h.Drought.Seen) == 0 && len(h.Talk.Blocks) == 0
}

// Before judges a call at the gate. A call that it refuses must not be given to After.
func (h History) Before(call Step) (History, Verdict) {
	if call.kind == fresh {
		return History{}, Verdict{}
	}
	h.Talk = talk{}
	var verdict Verdict
	if h.Drought, verdict = h.Drought.before(call); verdict.Kind != Pass {
		return h, verdict
	}
	if call.kind == unseen {
		return History{Drought: h.Drought}, verdict
	}
	same := func(e entry) bool { return e.Call == call.entry.Call }
	w := h.Warning
	if !slices.ContainsFunc(w.Cycle, same) {
		w.Cycle, w.Rounds = repeating(h.Calls, same)
		w.Tries = [maxCycle]int{}
	}
	if w.Rounds < refuseAfter {
		h.Awaited, h.Warning = call.entry.Call, warning{}
		return h, Verdict{}
	}
	if h.Awaited != 0 || call.kind == vague {
		return h, Verdict{}
	}
	if h.Warning, verdict = w.tried(slices.IndexFunc(w.Cycle, same)); verdict.Kind == Halt {
		return h, verdict
	}
	return h, Verdict{Kind: Refuse, Cycle: len(w.Cycle), Rounds: w.Rounds}
}

// After judges a block of text, or a call with its result. It never refuses.
func (h History) After(step Step) (History, Verdict) {
	var verdict Verdict
	if step.kind == fresh {
		return History{}, verdict
	}
	if step.kind == spoken {
		h.Talk, verdict = h.Talk.said(step.gist)
		return h, verdict
	}

	if h.Drought, verdict = h.Drought.after(step); verdict.Kind != Pass || step.kind == unseen {
		return History{Drought: h.Drought}, verdict
	}
	if recent := h.Calls[max(0, len(h.Calls)-2*maxCycle):]; !slices.Contains(recent, step.entry) {
		h.Calls = recent // The call is in neither of two rounds, so no cycle reaches further back.
	}
	h.Talk, h.Calls = talk{}, pushed(h.Calls, step.entry, maxCycle*haltAt)
	if h.Awaited == step.entry.Call {
		h.Awaited = 0
	}
	// Some of a cycle's calls may run without asking, while the others are refused.
	if i := slices.Index(h.Warning.Cycle, step.entry); i >= 0 {
		h.Warning, verdict = h.Warning.tried(i)
		return h, verdict
	}
	h.Warning = warning{}
	if cycle, rounds := repeating(h.Calls, func(entry) bool { return true }); rounds >= haltAt {
		verdict = Verdict{Kind: Halt, Cycle: len(cycle), Rounds: rounds}
	}
	return h, verdict
}

func (w warning) tried(call int) (warning, Verdict) {
	w.Tries[call]++
	if rounds := w.Rounds + w.Tries[call]; rounds >= haltAt {
		return w, Verdict{Kind: Halt, Cycle: len(w.Cycle), Rounds: rounds}
	}
	return w, Verdict{}
}

// repeating returns the cycle at the end of calls that has gone round most often, of those with a wanted call.
// The order within a round is free, because parallel calls return in any.
func repeating(calls []entry, wanted func(entry) bool) (cycle []entry, rounds int) {
	for size := 1; size <= min(maxCycle, len(calls)); size++ {
		last := calls[len(calls)-size:]
		if !slices.ContainsFunc(last, wanted) {
			continue
		}
		count := 0
		for end := len(calls); end >= size && sum(calls[end-size:end]) == sum(last); end -= size {
			count++
		}
		if count > rounds {
			cycle, rounds = last, count
		}
	}
	return cycle, rounds
}

func sum(calls []entry) (total mark) {
	for _, e := range calls {
		total += e.Whole
	}
	return total
}

// pushed returns a new slice with the last of list and then item, at most limit in all.
func pushed[T any](list []T, item T, limit int) []T {
	return append(slices.Clip(list[max(0, len(list)-limit+1):]), item)
}
