package claude

import (
	"slices"
	"time"
)

const (
	// countPatience is the longest that a request waits for spending to be counted.
	countPatience = time.Second
	// haltWindow is the time that a budget gets to interrupt, when it hears of
	// spending just before a model call.
	haltWindow = 200 * time.Millisecond
)

// A checkpoint holds the CLI's requests until the model calls before them are
// counted, so that a budget acts before the next tool or model call does.
type checkpoint struct {
	// plan is set for a subscription, about which get_usage would ask the
	// provider each time.
	plan bool
	// sent is the number of the latest probe, which asks for the CLI's totals.
	sent     int
	answered bool
	// working is set while probes get readings in time. Otherwise nothing is held.
	working bool
	// streaming is set during a response of the main loop, whose tool calls
	// come before it ends.
	streaming bool
	// news is set when a reading told of spending since the gate was last asked.
	unreported bool
	held       []held
}

type held struct {
	requestID string
	until     milestone
	// callsModel is set if the next thing to happen is a model call.
	callsModel bool
	resume     func()
}

type milestone int

const (
	streamEnded milestone = iota
	totalsRead
	windowPassed
)

func (t *translator) probe() {
	c := &t.checkpoint
	c.sent, c.answered = c.sent+1, false
	t.Send(totalsRequest(c.sent, c.plan))
}

func (t *translator) hold(h held) {
	c := &t.checkpoint
	if h.until == streamEnded && !c.streaming {
		h.until = totalsRead
	}
	if h.until == totalsRead {
		t.probe()
	}
	if !c.working {
		h.resume()
		return
	}
	c.held = append(c.held, h)
}

func (t *translator) endStream() {
	c := &t.checkpoint
	c.streaming = false
	t.probe()
	for i := range c.held {
		c.held[i].until = max(c.held[i].until, totalsRead)
	}
}

// readTotals resumes requests only for the latest probe, which none of them is newer than.
func (t *translator) readTotals(response controlResponse) {
	c := &t.checkpoint
	if t.turn == nil || !isProbe(response.RequestID) {
		return
	}
	r, ok := response.Response.reading()
	c.plan, c.working = c.plan || response.Response.HasPlan, ok
	if ok && t.spend(t.meter.read(r)) {
		c.unreported = true
	}
	if response.RequestID != probeID(c.sent) {
		return
	}
	c.answered = true
	for i, h := range c.held {
		if h.until == totalsRead && h.callsModel && c.unreported {
			c.held[i].until = windowPassed
		}
	}
	t.resumeHeld(func(h held) bool { return h.until == totalsRead })
}

// stopHolding is for when the timer runs out.
func (t *translator) stopHolding() {
	c := &t.checkpoint
	if t.waiting == forHalt {
		c.unreported = false
		t.resumeHeld(func(h held) bool { return h.until == windowPassed })
		return
	}
	c.working = c.working && c.answered
	t.resumeHeld(func(held) bool { return true })
}

func (t *translator) resumeHeld(due func(held) bool) {
	c := &t.checkpoint
	all := c.held
	c.held = slices.DeleteFunc(slices.Clone(all), due)
	for _, h := range all {
		if due(h) {
			h.resume()
		}
	}
}

// wait is what the held requests need the timer for.
func (c *checkpoint) wait() wait {
	if slices.ContainsFunc(c.held, func(h held) bool { return h.until == windowPassed }) {
		return forHalt
	}
	return forCount
}

// betweenCalls answers the hook that comes after a response's tools, and before
// the model is called with their results.
func (t *translator) betweenCalls(requestID string) {
	proceed := func() {
		t.Send(answer(requestID, verdict{Continue: new(t.turn != nil && !t.turn.interrupted)}))
	}
	if t.turn == nil {
		proceed()
		return
	}
	t.hold(held{requestID: requestID, until: totalsRead, callsModel: true, resume: proceed})
}
