package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
)

const ownThread sdk.SessionId = ""

// threadOf relies on any other session of this process being a subagent's.
func (t *translator) threadOf(session sdk.SessionId) sdk.SessionId {
	if t.session == "" || session == t.session {
		return ownThread
	}
	return cmp.Or(session, "unnamed")
}

// A toolUse is one call's progress.
type toolUse struct {
	claim
	dialect dialect
	// thread is the subagent's session, or ownThread.
	thread  sdk.SessionId
	output  string
	started bool
	ended   bool
	// held answers a request that waits for the call's arguments.
	held func(agent.Decision)
	// asked is the latest request that reached the gate.
	asked *gateAsk
}

// tool takes in news of a call, without starting it.
func (t *turn) tool(update sdk.ToolCallUpdate, thread sdk.SessionId) *toolUse {
	use, ok := t.tools[update.ToolCallId]
	if !ok {
		use = &toolUse{claim: claim{id: update.ToolCallId}, dialect: t.dialect, thread: thread}
		t.tools[use.id] = use
		if thread == ownThread {
			t.answer.endBlock()
		}
	}
	use.learn(update)
	return use
}

// advance takes in news of a call, and starts and ends it as need be.
func (t *turn) advance(update sdk.ToolCallUpdate, thread sdk.SessionId) []agent.Event {
	use := t.tool(update, thread)
	return append(append(use.start(), use.settle(update)...), t.release(use)...)
}

// updateTool drops news of a call that is not open, which may be an earlier turn's.
func (t *turn) updateTool(update sdk.ToolCallUpdate) []agent.Event {
	open, ok := t.tools[update.ToolCallId]
	if !ok || open.ended {
		return nil
	}
	if events := t.advance(update, open.thread); events != nil {
		return t.output(events...)
	}
	return []agent.Event{agent.Thinking{}}
}

func newsOfCall(c *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: c.ToolCallId,
		Name:       sdk.PatchFromPtr(c.Name),
		Kind:       sdk.PatchSet(c.Kind),
		Title:      sdk.PatchSet(c.Title),
		Status:     sdk.PatchSet(c.Status),
		RawInput:   sdk.PatchSet(c.RawInput),
		Locations:  sdk.PatchSet(c.Locations),
		Content:    sdk.PatchSet(c.Content),
		RawOutput:  sdk.PatchSet(c.RawOutput),
	}
}

func newsOfUpdate(u *sdk.SessionToolCallUpdate) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: u.ToolCallId, Name: u.Name, Kind: u.Kind, Title: u.Title, Status: u.Status,
		RawInput: u.RawInput, Locations: u.Locations, Content: u.Content, RawOutput: u.RawOutput,
	}
}

func (u *toolUse) learn(update sdk.ToolCallUpdate) {
	u.claim.learn(update)
	// Even empty content replaces the old, which may describe the call.
	if content, raw := valueOf(update.Content), rawText(valueOf(update.RawOutput)); content != nil || raw != "" {
		u.output = cmp.Or(contentText(content), raw)
	}
}

func (u *toolUse) start() []agent.Event {
	if u.started {
		return nil
	}
	u.started = true
	return []agent.Event{agent.ToolStarted{Call: u.call(u.dialect.describe(u.claim))}}
}

// settle ends the call if the news is its result.
func (u *toolUse) settle(update sdk.ToolCallUpdate) []agent.Event {
	status := valueOf(update.Status)
	if u.ended || status != sdk.ToolCallStatusCompleted && status != sdk.ToolCallStatusFailed {
		return nil
	}
	full := u.dialect.describe(u.claim)
	if u.asked != nil && u.asked.arguments == u.input.String() {
		// A result often brings a new title and diff, though the call is the same.
		full = u.asked.full
	}
	full.Thread = string(u.thread)
	ended := agent.ToolEnded{Call: u.call(full), Full: full, Output: u.output, Diff: u.patch(full)}
	ended.Call.Failed = status == sdk.ToolCallStatusFailed
	// A long turn must not hold on to every file that it wrote.
	*u = toolUse{claim: claim{id: u.id}, dialect: u.dialect, thread: u.thread, held: u.held, started: true, ended: true}
	return []agent.Event{ended}
}

// call is the short form of full.
func (u *toolUse) call(full tool.Call) drover.ToolCall {
	summary := u.title
	switch full.Kind {
	case drover.ToolExecute:
		summary = full.Command
	case drover.ToolRead, drover.ToolEdit, drover.ToolDelete, drover.ToolMove:
		summary = cmp.Or(strings.Join(full.Paths, ", "), summary)
	case drover.ToolSearch, drover.ToolFetch:
		summary = cmp.Or(u.input.first("query", "pattern", "url"), summary)
	case drover.ToolOther:
		summary = cmp.Or(summary, u.input.first("description", "query", "url"))
	}
	return drover.ToolCall{
		ID: string(u.id), Name: agent.Detail(full.Name), Kind: full.Kind, Subagent: u.thread != ownThread,
		Summary: agent.Summary(cmp.Or(summary, u.title, full.Name)),
	}
}

func contentText(content []sdk.ToolCallContent) string {
	var parts []string
	for _, item := range content {
		switch {
		case item.Content != nil && item.Content.Content.Text != nil:
			parts = append(parts, item.Content.Content.Text.Text)
		case item.Diff != nil:
			parts = append(parts, item.Diff.Path)
		}
	}
	return strings.Join(parts, "\n")
}

// rawText is a JSON string's text, nothing for null, and any other value as it is.
func rawText(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

func valueOf[T any](p sdk.Patch[T]) T {
	value, _ := p.Value()
	return value
}
