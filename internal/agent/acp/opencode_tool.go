package acp

import (
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/policy/tool"
)

const (
	openCodeShell    = "bash"
	openCodeDelegate = "task"
)

// openCodeTool returns the kind of one of OpenCode's own tools, and the arguments
// that it heeds. A model may send more, which must not change how the call reads.
func openCodeTool(name string) (sdk.ToolKind, []string) {
	switch name {
	case openCodeShell:
		return sdk.ToolKindExecute, []string{"command", "workdir", "timeout"}
	case "read":
		return sdk.ToolKindRead, []string{"filePath", "offset", "limit"}
	case "write":
		return sdk.ToolKindEdit, []string{"filePath", "content"}
	case "edit":
		return sdk.ToolKindEdit, []string{"filePath", "oldString", "newString", "replaceAll"}
	case "apply_patch":
		return sdk.ToolKindEdit, []string{"patchText"}
	case "grep", "glob":
		return sdk.ToolKindSearch, []string{"pattern", "path", "include"}
	case "webfetch":
		return sdk.ToolKindFetch, []string{"url", "format", "timeout"}
	case "websearch":
		return sdk.ToolKindFetch, []string{"query", "numResults", "livecrawl", "type", "contextMaxCharacters"}
	case openCodeDelegate:
		return sdk.ToolKindOther, []string{"subagent_type", "prompt", "task_id", "background"}
	default:
		return "", nil
	}
}

func openCodeCall(id sdk.ToolCallId, name string, input json.RawMessage) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{ToolCallId: id, Name: sdk.PatchSet(name), RawInput: sdk.PatchSet(input)}
}

// openCodeName reads a call that has no arguments yet, and so its tool for a title.
func openCodeName(call *sdk.SessionUpdateToolCall) string {
	if call.Kind == sdk.ToolKindExecute {
		return openCodeShell
	}
	return call.Title
}

// openCodeUpdate keeps the arguments and the result. The rest is made of those, and
// the content of a read is only its first lines.
func openCodeUpdate(u *sdk.SessionToolCallUpdate) sdk.ToolCallUpdate {
	update := sdk.ToolCallUpdate{ToolCallId: u.ToolCallId, Status: u.Status, RawInput: u.RawInput}
	var result struct{ Output, Error string }
	_ = json.Unmarshal(valueOf(u.RawOutput), &result) // There is none before the end.
	if output := result.Output + result.Error; output != "" {
		update.Content = sdk.PatchSet([]sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(output))})
	}
	return update
}

// argumentsApart holds but for a request that belongs to no call, and so goes by its own id.
func (openCode) argumentsApart(call sdk.ToolCallId) bool {
	return !strings.HasPrefix(string(call), "per_")
}

func (o openCode) describe(c claim) tool.Call {
	kind, heeded := openCodeTool(c.name)
	if kind == "" {
		c.name = o.mcpName(c.name)
		return c.full()
	}
	all := c.input
	c.kind, c.input = kind, arguments{}
	for _, name := range heeded {
		if value, ok := all[name]; ok {
			c.input[name] = value
		}
	}
	return c.full()
}

// mcpName takes SERVER_TOOL apart. Of two servers that fit, the longer name wins.
func (o openCode) mcpName(name string) string {
	full, longest := name, 0
	for _, server := range o.servers {
		prefix := strings.Map(func(r rune) rune {
			if r == '-' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, server) + "_"
		if rest, ok := strings.CutPrefix(name, prefix); ok && len(prefix) > longest {
			full, longest = "mcp__"+server+"__"+rest, len(prefix)
		}
	}
	return full
}
