package engine

import (
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/session"
)

// A turn is what a runner keeps between a Deliver and the turn's end.
type turn struct {
	watchdog  watchdog
	received  bool
	answering bool
	text      strings.Builder
	textDue   time.Time

	// asks has the calls that wait at the gate, by ticket.
	asks    map[int]agent.ToolAsks
	tickets int
	// decided has the answers that the agent has yet to be given.
	decided []session.AnswerTool
}

func newTurn(limits config.Continue, now time.Time) *turn {
	return &turn{watchdog: newWatchdog(limits, now), asks: map[int]agent.ToolAsks{}}
}

func (t *turn) hasText() bool { return t.text.Len() > 0 }

func (t *turn) nextDeadline() time.Time {
	if t.hasText() {
		return t.textDue
	}
	return t.watchdog.deadline()
}

// hold keeps a call at the gate, and returns its ticket.
func (t *turn) hold(ask agent.ToolAsks) int {
	t.tickets++
	t.asks[t.tickets] = ask
	return t.tickets
}

func (t *turn) answer(effect session.AnswerTool) {
	if ask, waiting := t.asks[effect.Ticket]; waiting {
		delete(t.asks, effect.Ticket)
		ask.Answer(agent.Decision{Allow: effect.Allow, Reason: effect.Reason})
	}
}

func (t *turn) answerDecided() {
	for _, effect := range t.decided {
		t.answer(effect)
	}
	t.decided = nil
}

// inTool reports whether a tool is running. A call that waits at the gate is not.
func (t *turn) inTool() bool { return len(t.watchdog.tools) > len(t.asks) }
