package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/text"
)

// maxSummary is generous, since a person approves a command by its summary.
const maxSummary = 2000

// A tool is what is known of one call. Agents tell it piecemeal.
type tool struct {
	id       sdk.ToolCallId
	subagent bool
	name     string
	kind     sdk.ToolKind
	title    string
	argument string
	location string
	output   string
	started  bool
	ended    bool
}

// tool takes in news of a call, without starting it.
func (t *turn) tool(news sdk.ToolCallUpdate, own bool) *tool {
	known, ok := t.tools[news.ToolCallId]
	if !ok {
		known = &tool{id: news.ToolCallId, subagent: !own}
		t.tools[known.id] = known
		if own {
			t.answer.endBlock()
		}
	}
	known.learn(news)
	return known
}

// startTool takes in a tool_call or a permission request.
func (t *turn) startTool(news sdk.ToolCallUpdate, own bool) (*tool, []agent.Event) {
	known := t.tool(news, own)
	return known, known.start()
}

func (t *tool) start() []agent.Event {
	if t.started {
		return nil
	}
	t.started = true
	return []agent.Event{agent.ToolStarted{Call: t.call()}}
}

// updateTool drops news of a call that is not open, which may be an earlier turn's.
func (t *turn) updateTool(u *sdk.SessionToolCallUpdate) []agent.Event {
	open, ok := t.tools[u.ToolCallId]
	if !ok || open.ended {
		return nil
	}
	news := sdk.ToolCallUpdate{
		Name: u.Name, Kind: u.Kind, Title: u.Title, Status: u.Status,
		RawInput: u.RawInput, Locations: u.Locations, Content: u.Content, RawOutput: u.RawOutput,
	}
	open.learn(news)
	if events := append(open.start(), open.settle(news)...); events != nil {
		return t.output(events...)
	}
	return []agent.Event{agent.Thinking{}}
}

func asUpdate(c *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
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

func (t *tool) learn(news sdk.ToolCallUpdate) {
	t.name = cmp.Or(text.Line(valueOf(news.Name), maxDetail), t.name)
	t.kind = cmp.Or(valueOf(news.Kind), t.kind)
	t.title = cmp.Or(text.Line(valueOf(news.Title), maxSummary), t.title)
	t.argument = cmp.Or(text.Line(mainArgument(valueOf(news.RawInput)), maxSummary), t.argument)
	if locations := valueOf(news.Locations); len(locations) > 0 {
		t.location = text.Line(locations[0].Path, maxSummary)
	}
	// Even empty content replaces the old, which may describe the call.
	if content, raw := valueOf(news.Content), valueOf(news.RawOutput); content != nil || t.output == "" {
		t.output = cmp.Or(contentText(content), rawText(raw))
	}
}

// settle ends the call if the news is its result.
func (t *tool) settle(news sdk.ToolCallUpdate) []agent.Event {
	status := valueOf(news.Status)
	if t.ended || status != sdk.ToolCallStatusCompleted && status != sdk.ToolCallStatusFailed {
		return nil
	}
	ended := agent.ToolEnded{Call: t.call(), Output: t.output}
	ended.Call.Failed = status == sdk.ToolCallStatusFailed
	t.ended, t.output = true, ""
	return []agent.Event{ended}
}

func (t *tool) call() drover.ToolCall {
	call := drover.ToolCall{ID: string(t.id), Name: t.name, Kind: drover.ToolKind(t.kind), Subagent: t.subagent}
	switch call.Kind {
	case drover.ToolRead, drover.ToolEdit, drover.ToolDelete, drover.ToolMove:
		call.Summary = cmp.Or(t.location, t.argument, t.title)
	case drover.ToolExecute, drover.ToolSearch, drover.ToolFetch:
		call.Summary = cmp.Or(t.argument, t.title)
	default:
		call.Kind, call.Summary = drover.ToolOther, cmp.Or(t.title, t.argument)
	}
	return call
}

// mainArgument finds the command, query or path under the usual names.
func mainArgument(rawInput json.RawMessage) string {
	var input struct {
		Command  json.RawMessage `json:"command"`
		Query    string          `json:"query"`
		Pattern  string          `json:"pattern"`
		URL      string          `json:"url"`
		FilePath string          `json:"filePath"`
		Path     string          `json:"path"`
	}
	// ACP gives the input no shape. Whatever does not fit stays empty.
	_ = json.Unmarshal(rawInput, &input)
	command := rawText(input.Command)
	var words []string
	if json.Unmarshal(input.Command, &words) == nil {
		command = strings.Join(words, " ")
	}
	return cmp.Or(command, input.Query, input.Pattern, input.URL, input.FilePath, input.Path)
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
