package claude

import (
	"cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/text"
)

const maxSummary = 2000

// toolInput is the arguments that say most about a call.
type toolInput struct {
	Command, Pattern, URL, Query, Path, Skill, Description string

	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
}

func describe(id, name string, in toolInput, subagent bool) drover.ToolCall {
	summary := cmp.Or(in.Command, in.FilePath, in.NotebookPath, in.Pattern, in.URL, in.Query, in.Path, in.Skill, in.Description)
	return drover.ToolCall{
		ID:       id,
		Name:     text.Line(name, maxDetail),
		Kind:     kindOf(name),
		Summary:  text.Line(summary, maxSummary),
		Subagent: subagent,
	}
}

func kindOf(tool string) drover.ToolKind {
	switch tool {
	case "Read":
		return drover.ToolRead
	case "Edit", "MultiEdit", "NotebookEdit", "Write":
		return drover.ToolEdit
	case "Glob", "Grep", "ToolSearch":
		return drover.ToolSearch
	case "Bash", "Monitor", "PowerShell":
		return drover.ToolExecute
	case "WebFetch", "WebSearch":
		return drover.ToolFetch
	default:
		return drover.ToolOther
	}
}
