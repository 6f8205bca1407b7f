package codex

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// A description is a call in its short form and in full.
type description struct {
	drover.ToolCall
	full tool.Call
}

func newDescription(id string, full tool.Call, summary string, subagent bool) description {
	full.Partial = full.Partial || jsonl.Shrunk(full.Command) || jsonl.Shrunk(full.Dir) || slices.ContainsFunc(full.Paths, jsonl.Shrunk)
	return description{full: full, ToolCall: drover.ToolCall{
		ID:       id,
		Name:     agent.Detail(full.Name),
		Kind:     full.Kind,
		Summary:  agent.Summary(summary),
		Subagent: subagent,
	}}
}

// describe reports false for an item that is not a tool call.
func describe(i item, subagent bool) (description, bool) {
	var summary string
	full := tool.Call{Kind: drover.ToolOther}
	switch i.Type {
	case itemCommand:
		summary = unwrap(i.Command)
		full = commandCall(summary, i.Cwd)
	case itemFileChange:
		full, summary = patchCall(i.Changes), pathsOf(i.Changes)
		full.Input, full.Partial = inputWith("changes", i.Changes), full.Partial || i.crowded
	case itemMCP:
		full.Name, full.Input, summary = mcpName(i.Server, i.Tool), agent.InputJSON(i.Arguments), string(i.Arguments)
	case itemCollab:
		full.Name, full.Input, summary = i.Tool, inputWith("prompt", i.Prompt), i.Prompt
	case itemWebSearch:
		full, summary = tool.Call{Name: "web_search", Kind: drover.ToolFetch, Input: inputWith("query", i.Query)}, i.Query
	case itemImageView:
		full, summary = imageCall(i.Path), i.Path
	case itemImageMaker, itemSleep:
		full.Name = string(i.Type)
	default:
		return description{}, false
	}
	return newDescription(i.ID, full, summary, subagent), true
}

// mcpName spells a tool as the model and the hooks know it.
func mcpName(server, name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return '_'
		}
		return r
	}, "mcp__"+server+"__"+name)
}

func commandCall(command, dir string) tool.Call {
	return tool.Call{Name: "exec_command", Kind: drover.ToolExecute, Command: command, Dir: dir, Partial: command == ""}
}

func imageCall(path string) tool.Call {
	return tool.Call{Name: "view_image", Kind: drover.ToolRead, Paths: []string{path}, Partial: path == ""}
}

func patchCall(changes []change) tool.Call {
	full := tool.Call{Name: "apply_patch", Kind: kindOfPatch(changes), Partial: len(changes) == 0}
	for _, c := range changes {
		full.Paths, full.Partial = append(full.Paths, c.Path), full.Partial || c.Path == ""
		if c.Kind.MovePath != "" {
			full.Paths = append(full.Paths, c.Kind.MovePath)
		}
	}
	return full
}

// inputWith returns the Input of a call that has one argument.
func inputWith[Value any](name string, value Value) string {
	raw, _ := json.Marshal(map[string]Value{name: value}) // It came from JSON.
	return agent.InputJSON(raw)
}

func pathsOf(changes []change) string {
	var paths []string
	for _, c := range changes {
		paths = append(paths, joinNonEmpty(" → ", c.Path, c.Kind.MovePath))
	}
	return joinNonEmpty(", ", paths...)
}

func kindOfPatch(changes []change) drover.ToolKind {
	switch {
	case len(changes) != 1:
		return drover.ToolEdit
	case changes[0].Kind.Type == "delete":
		return drover.ToolDelete
	case changes[0].Kind.MovePath != "":
		return drover.ToolMove
	default:
		return drover.ToolEdit
	}
}
