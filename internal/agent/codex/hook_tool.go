package codex

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

func (h *hookCall) describe(subagent bool) description {
	var input struct{ Command, Path string }
	_ = json.Unmarshal(h.Input, &input) // A call that lacks what it needs is partial.
	var (
		full    tool.Call
		summary string
	)
	switch h.Tool {
	case "Bash":
		full, summary = commandCall(input.Command, h.Cwd), input.Command
	case "apply_patch":
		changes := changesIn(input.Command, h.Cwd)
		full, summary = patchCall(changes), pathsOf(changes)
		full.Input, full.Partial = inputWith("patch", input.Command), full.Partial || jsonl.Shrunk(input.Command)
	case "view_image":
		summary = resolve(h.Cwd, input.Path)
		full = imageCall(summary)
	default:
		// A hook hears a tool's namespace and its name as one word.
		name := h.Tool
		for _, namespace := range []string{"collaboration", "multi_agent_v1", "clock"} {
			name = strings.TrimPrefix(name, namespace)
		}
		full = tool.Call{Name: name, Kind: drover.ToolOther, Input: agent.InputJSON(h.Input)}
		summary = full.Input
	}
	return newDescription(h.CallID, full, summary, subagent)
}

// changesIn reads the headers of a patch. Codex allows space around them, so a
// line of context that looks like one counts too.
func changesIn(patch, dir string) (changes []change) {
	for line := range strings.Lines(patch) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		var c change
		switch header {
		case "*** Add File", "*** Update File":
		case "*** Delete File":
			c.Kind.Type = "delete"
		case "*** Move to":
			if last := len(changes) - 1; last >= 0 && changes[last].Kind.MovePath == "" {
				changes[last].Kind.MovePath = resolve(dir, name)
				continue
			}
		default:
			continue
		}
		c.Path = resolve(dir, name)
		changes = append(changes, c)
	}
	return changes
}

// resolve does as Codex does, which takes ".." away before it follows any link.
func resolve(dir, path string) string {
	if path == "" {
		return ""
	}
	return filepath.Clean(pathutil.From(dir, path))
}
