package codex

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/text"
)

const maxSummary = 2000

// describe reports false for an item that is not a tool call.
func describe(i item, subagent bool) (drover.ToolCall, bool) {
	var name, summary string
	kind := drover.ToolOther
	switch i.Type {
	case itemCommand:
		name, kind, summary = "exec_command", drover.ToolExecute, unwrap(i.Command)
	case itemFileChange:
		name, kind, summary = "apply_patch", kindOfPatch(i.Changes), pathsOf(i.Changes)
	case itemMCP:
		name, summary = "mcp__"+i.Server+"__"+i.Tool, string(i.Arguments)
	case itemCollab:
		name, summary = i.Tool, i.Prompt
	case itemWebSearch:
		name, kind, summary = "web_search", drover.ToolFetch, i.Query
	case itemImageView:
		name, kind, summary = "view_image", drover.ToolRead, i.Path
	case itemImageMaker, itemSleep:
		name = string(i.Type)
	default:
		return drover.ToolCall{}, false
	}
	return drover.ToolCall{
		ID:       i.ID,
		Name:     text.Line(name, maxDetail),
		Kind:     kind,
		Summary:  text.Line(summary, maxSummary),
		Subagent: subagent,
	}, true
}

// unwrap leaves out the shell that Codex puts around a command, where that
// takes no more than dropping a pair of quotes.
func unwrap(command string) string {
	words := strings.SplitN(command, " ", 3)
	if len(words) < 3 || !isShell(words[0]) || words[1] != "-c" && words[1] != "-lc" {
		return command
	}
	script := words[2]
	for _, quote := range []string{"'", `"`, ""} {
		inner, opened := strings.CutPrefix(script, quote)
		inner, closed := strings.CutSuffix(inner, quote)
		if opened && closed && !strings.ContainsAny(inner, cmp.Or(quote, ` '"`)+`\`) {
			return inner
		}
	}
	return command
}

func isShell(program string) bool {
	return path.IsAbs(program) && slices.Contains([]string{"bash", "sh", "zsh"}, path.Base(program))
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
