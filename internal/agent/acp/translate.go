package acp

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// A translator turns what one agent process says into events.
type translator struct {
	session sdk.SessionId
	dialect dialect
	// watched is set if a second channel tells of each turn, and of what it spends.
	watched       bool
	retryPatience time.Duration
	now           func() time.Time
	// later has a step taken after a while.
	later func(time.Duration, func(*translator) []agent.Event)
	// compactCommand is empty unless the agent advertises one.
	compactCommand string
	meter          meter
	// search is set while a replay is being searched for a message.
	search *search
	// turn is nil between turns.
	turn *turn
	// lastTools are the calls of the last turn that ended.
	lastTools map[sdk.ToolCallId]*toolUse
}

type turn struct {
	dialect     dialect
	isCommand   bool
	received    bool
	interrupted bool
	// interruptedTool is set if a tool was open at the interrupt.
	interruptedTool bool
	answer          answer
	tools           map[sdk.ToolCallId]*toolUse
	// metered is set if ACP counts tokens call by call, and so not at the end.
	metered bool

	now     func() time.Time
	retries retries
	// givenUp is the error that drover would not let the agent retry any longer.
	givenUp *recovery.Report
	// unfit cuts the turn short by ending the process, not by a cancel.
	unfit bool

	// These are what a second channel told, which outranks ACP.
	watchedToEnd  bool
	watchedAnswer answer
	// watchedSummary is the id of the message that compacts the context.
	watchedSummary string
	watchedError   recovery.Report
}

func newTranslator(launch agent.Launch) *translator {
	t := &translator{
		dialect:       plain{},
		retryPatience: cmp.Or(launch.RetryPatience, usualRetryPatience),
		now:           time.Now,
		later:         func(time.Duration, func(*translator) []agent.Event) {},
		meter:         meter{counted: launch.CostSoFarMicroUSD},
	}
	if launch.Find != "" {
		t.search = &search{marker: marker(launch.Find)}
	}
	return t
}

// ready ends the start, and says what the replay proved. A message is never
// Absent: agents drop history, and a slash command carries no marker.
func (t *translator) ready(dialect dialect, session sdk.SessionId, resumed bool) recovery.Evidence {
	t.session, t.dialect = session, dialect
	found := resumed && t.search != nil && t.search.found
	t.search = nil
	if !resumed {
		t.meter = meter{}
	}
	if found {
		return recovery.Found
	}
	return recovery.Unclear
}

func (t *translator) begin(isCommand bool) {
	t.meter.running = true
	t.turn = &turn{
		dialect: t.dialect, isCommand: isCommand, tools: map[sdk.ToolCallId]*toolUse{},
		now: t.now, retries: retries{patience: t.retryPatience},
	}
}

func (t *translator) interrupt() {
	if t.turn == nil || t.turn.interrupted {
		return
	}
	t.turn.interrupted = true
	for _, tool := range t.turn.tools {
		t.turn.interruptedTool = t.turn.interruptedTool || !tool.ended
	}
}

// abandon ends a delivery whose prompt did not reach the model.
func (t *translator) abandon(kind drover.RejectionKind, detail string) []agent.Event {
	t.turn = nil
	return []agent.Event{agent.Undelivered{Kind: kind, Detail: agent.Detail(detail)}}
}

func (t *translator) update(n sdk.SessionNotification) []agent.Event {
	u := n.Update
	thread := t.threadOf(n.SessionId)
	own := thread == ownThread
	if own && t.turn != nil {
		if events, ok := t.dialect.update(t.turn, u); ok {
			if t.turn.unfit {
				return append(events, t.end(reply{})...)
			}
			return events
		}
	}
	switch {
	case own && u.AvailableCommandsUpdate != nil:
		t.compactCommand = cmp.Or(compactCommand(u.AvailableCommandsUpdate.AvailableCommands), t.compactCommand)
	case own && u.UserMessageChunk != nil && t.search != nil:
		t.search.scan(textOf(u.UserMessageChunk.Content))
	case own && u.UsageUpdate != nil:
		if cost := t.meter.read(u.UsageUpdate.Cost, t.turn != nil); cost > 0 && !t.watched {
			return []agent.Event{agent.Spent{CostMicroUSD: cost}}
		}
	case t.turn != nil:
		return t.turn.update(u, thread)
	}
	return nil
}

func (t *turn) update(u sdk.SessionUpdate, thread sdk.SessionId) []agent.Event {
	switch {
	case u.AgentMessageChunk != nil:
		piece := textOf(u.AgentMessageChunk.Content)
		if thread != ownThread || piece == "" {
			return t.output(agent.Thinking{})
		}
		t.answer.write(piece)
		return t.output(agent.Text{Text: piece})
	case u.Plan != nil:
		var plan strings.Builder
		for _, entry := range u.Plan.Entries {
			fmt.Fprintf(&plan, "[%s] %s\n", entry.Status, entry.Content)
		}
		return t.output(agent.Thinking{Plan: plan.String()})
	case u.AgentThoughtChunk != nil, u.PlanUpdate != nil:
		return t.output(agent.Thinking{})
	case u.ToolCall != nil:
		return t.output(t.advance(newsOfCall(u.ToolCall), thread)...)
	case u.ToolCallUpdate != nil:
		return t.updateTool(newsOfUpdate(u.ToolCallUpdate))
	case u.Notice != nil:
		return []agent.Event{agent.Notice{Text: agent.Detail(u.Notice.Title)}}
	default:
		return nil
	}
}

// output puts the receipt before the turn's first output.
func (t *turn) output(events ...agent.Event) []agent.Event {
	if t.received {
		return events
	}
	t.received = true
	return append([]agent.Event{agent.Receipt{}}, events...)
}

func compactCommand(commands []sdk.AvailableCommand) string {
	for _, command := range commands {
		if name := strings.TrimPrefix(command.Name, "/"); name == "compact" || name == "compress" {
			return "/" + name
		}
	}
	return ""
}

func textOf(block sdk.ContentBlock) string {
	if block.Text == nil {
		return ""
	}
	return block.Text.Text
}
