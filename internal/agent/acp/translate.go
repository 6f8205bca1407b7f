package acp

import (
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/text"
)

// maxDetail is the length, in characters, of a clause that quotes the agent.
const maxDetail = 300

// A translator turns what one agent process says into events.
type translator struct {
	session  sdk.SessionId
	isGemini bool
	// compactCommand is empty unless the agent advertises one.
	compactCommand string
	meter          meter
	// search is set while a replay is being searched for a message.
	search *search
	// turn is nil between turns.
	turn *turn
}

type turn struct {
	isCommand   bool
	received    bool
	interrupted bool
	// interruptedTool is set if a tool was open at the interrupt.
	interruptedTool bool
	answer          answer
	tools           map[sdk.ToolCallId]*tool
}

func newTranslator(launch agent.Launch) *translator {
	t := &translator{meter: meter{counted: launch.CostSoFarMicroUSD}}
	if launch.Find != "" {
		t.search = &search{marker: marker(launch.Find)}
	}
	return t
}

// ready ends the start, and says what the replay proved. A generic agent's
// history cannot be trusted, so a message is never Absent.
func (t *translator) ready(agentName string, session sdk.SessionId, resumed bool) recovery.Evidence {
	t.session = session
	t.isGemini = strings.HasPrefix(strings.ToLower(agentName), "gemini")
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
	t.turn = &turn{isCommand: isCommand, tools: map[sdk.ToolCallId]*tool{}}
}

func (t *translator) interrupt() {
	if t.turn == nil {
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
	return []agent.Event{agent.Undelivered{Kind: kind, Detail: text.Line(detail, maxDetail)}}
}

func (t *translator) update(n sdk.SessionNotification) []agent.Event {
	u := n.Update
	// Any other session of this process is a subagent's.
	own := t.session == "" || n.SessionId == t.session
	switch {
	case own && u.AvailableCommandsUpdate != nil:
		t.compactCommand = compactCommand(u.AvailableCommandsUpdate.AvailableCommands)
	case own && u.UserMessageChunk != nil && t.search != nil:
		t.search.scan(textOf(u.UserMessageChunk.Content))
	case own && u.UsageUpdate != nil:
		if cost := t.meter.read(u.UsageUpdate.Cost, t.turn != nil); cost > 0 {
			return []agent.Event{agent.Spent{CostMicroUSD: cost}}
		}
	case t.turn != nil:
		return t.turn.update(u, own)
	}
	return nil
}

// ask leaves answer uncalled outside a turn and after an interrupt.
func (t *translator) ask(request sdk.RequestPermissionRequest, answer func(agent.Decision)) []agent.Event {
	if t.turn == nil {
		return nil
	}
	tool, events := t.turn.startTool(request.ToolCall, request.SessionId == t.session)
	if !t.turn.interrupted {
		events = append(events, agent.ToolAsks{Call: tool.call(), Answer: answer})
	}
	return t.turn.output(events...)
}

func (t *turn) update(u sdk.SessionUpdate, own bool) []agent.Event {
	switch {
	case u.AgentMessageChunk != nil:
		piece := textOf(u.AgentMessageChunk.Content)
		if !own || piece == "" {
			return t.output(agent.Thinking{})
		}
		t.answer.write(piece)
		return t.output(agent.Text{Text: piece})
	case u.AgentThoughtChunk != nil:
		return t.output(thought(textOf(u.AgentThoughtChunk.Content)))
	case u.Plan != nil, u.PlanUpdate != nil:
		return t.output(agent.Thinking{})
	case u.ToolCall != nil:
		news := asUpdate(u.ToolCall)
		tool, events := t.startTool(news, own)
		return t.output(append(events, tool.settle(news)...)...)
	case u.ToolCallUpdate != nil:
		return t.updateTool(u.ToolCallUpdate)
	case u.Notice != nil:
		return []agent.Event{agent.Notice{Text: text.Line(u.Notice.Title, maxDetail)}}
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

// thought picks out "[Retry 2/10] CAUSE. Retrying in 12s...", which the agent
// writes and not its model.
func thought(s string) agent.Event {
	rest, opened := strings.CutPrefix(s, "[Retry ")
	count, _, closed := strings.Cut(rest, "]")
	if !opened || !closed || !strings.Contains(count, "/") || strings.Trim(count, "0123456789/") != "" {
		return agent.Thinking{}
	}
	notice := agent.Notice{Text: text.Line(s, maxDetail)}
	if _, delay, ok := strings.Cut(s, "Retrying in "); ok {
		quiet, _ := time.ParseDuration(strings.TrimRight(delay, ".… \n"))
		notice.Quiet = max(0, quiet)
	}
	return notice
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
