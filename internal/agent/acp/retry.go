package acp

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

const (
	usualRetryPatience = time.Minute
	streamCut          = "the stream ended before the response was complete"
)

// retries bound a stretch of the agent's own retries. They need no timer, since
// each wait is announced before it begins.
type retries struct {
	patience time.Duration
	// since is when the stretch began, or zero.
	since time.Time
}

// progress is a model call that got through. Mere text is not: a stream that is
// cut every time brings some every time.
func (r *retries) progress() { r.since = time.Time{} }

// retrying takes in that the agent will try again after wait, and gives the turn
// up if that would outlast the patience. That would drop another subagent's
// call from the gate, so the patience does not run while one waits there.
func (t *turn) retrying(cause recovery.Report, wait time.Duration) []agent.Event {
	now := t.now()
	waiting := t.waitsAtGate()
	if waiting {
		t.retries.progress()
	} else if t.retries.since.IsZero() {
		t.retries.since = now
	}
	if !waiting && wait > t.retries.patience-now.Sub(t.retries.since) {
		t.giveUp(cause)
		return t.output()
	}
	notice := fmt.Sprintf("retrying in %s: %s", wait.Round(time.Second), cause.Text)
	return t.output(agent.Notice{Text: agent.Detail(notice), Quiet: wait})
}

// giveUp has the agent told to cancel, and the turn end with cause.
func (t *turn) giveUp(cause recovery.Report) {
	if t.givenUp == nil {
		t.givenUp = &cause
	}
}
