package runner

import (
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/loop"
	"github.com/drover-sh/drover/internal/rules/session"
)

// Working time is reported this often. It bounds how far a budget for time can
// be overshot, and how much of that time a crash can forget.
const (
	timedTick   = time.Second
	untimedTick = 10 * time.Second
)

// A turn is what a runner keeps between a Deliver and the turn's end.
type turn struct {
	policy    string
	watchdog  watchdog
	received  bool
	answering bool
	text      strings.Builder
	textDue   time.Time
	speech    loop.Speech

	// worked is the working time up to counted that is not yet reported.
	worked, tick time.Duration
	counted      time.Time

	// asks has the calls that wait at the gate, by ticket.
	asks    map[int]agent.ToolAsks
	tickets int
	// passages has the calls that came to the gate and have no result yet, by id.
	passages map[string]passage
	// decided has the answers that the agent has yet to be given.
	decided []session.AnswerTool
}

// A passage records what the gate did with a tool call.
type passage struct {
	// ticket is set while it waits there.
	ticket          int
	denied, looping bool
}

func newTurn(deliver session.Deliver, limits config.Continue, now time.Time) *turn {
	t := &turn{
		policy: deliver.Policy, watchdog: newWatchdog(limits, now), tick: untimedTick, counted: now,
		asks: map[int]agent.ToolAsks{}, passages: map[string]passage{},
	}
	if deliver.Timed {
		t.tick = timedTick
	}
	return t
}

func (t *turn) hasText() bool { return t.text.Len() > 0 }

// held reports whether the agent waits for drover or a person, and does nothing else.
func (t *turn) held() bool { return len(t.asks) > 0 && !t.inTool() }

// pass accounts for the time up to now. It must come before any change to the
// turn. Time at the gate is neither work nor silence.
func (t *turn) pass(now time.Time) {
	elapsed := now.Sub(t.counted)
	if t.counted = now; len(t.asks) > 0 {
		t.watchdog.pause(elapsed)
	}
	if !t.held() {
		t.worked += elapsed
	}
}

func (t *turn) nextDeadline() time.Time {
	switch {
	case t.hasText():
		return t.textDue
	case t.held() && t.watchdog.interruptDue.IsZero():
		return t.counted.Add(never)
	}
	if tickDue := t.counted.Add(t.tick - t.worked); !t.held() && tickDue.Before(t.watchdog.deadline()) {
		return tickDue
	}
	return t.watchdog.deadline()
}

// hold keeps a call at the gate, and returns its ticket.
func (t *turn) hold(ask agent.ToolAsks) int {
	t.tickets++
	t.asks[t.tickets], t.passages[ask.Call.ID] = ask, passage{ticket: t.tickets}
	return t.tickets
}

func (t *turn) answer(effect session.AnswerTool) {
	if ask, waiting := t.asks[effect.Ticket]; waiting {
		delete(t.asks, effect.Ticket)
		t.passages[ask.Call.ID] = passage{denied: !effect.Allow, looping: effect.Looping}
		ask.Answer(agent.Decision{Allow: effect.Allow, Reason: effect.Reason, Reply: effect.Reply})
	}
}

func (t *turn) answerDecided() {
	for _, effect := range t.decided {
		t.answer(effect)
	}
	t.decided = nil
}

// leave forgets a call that has its result, and says whether it came to the gate.
func (t *turn) leave(id string) (p passage, asked bool) {
	p, asked = t.passages[id]
	t.answer(session.AnswerTool{Ticket: p.ticket, Reason: session.TurnIsOver})
	delete(t.passages, id)
	t.watchdog.toolEnded(id)
	return p, asked
}

// inTool reports whether a tool is running. A call that waits at the gate is not,
// nor is the one that started a subagent who waits there.
func (t *turn) inTool() bool {
	subagentWaits := false
	for _, ask := range t.asks {
		subagentWaits = subagentWaits || ask.Call.Subagent
	}
	for id, kind := range t.watchdog.tools {
		if t.passages[id].ticket == 0 && (kind != drover.ToolOther || !subagentWaits) {
			return true
		}
	}
	return false
}
