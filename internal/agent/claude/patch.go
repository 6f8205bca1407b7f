package claude

import (
	"encoding/json"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// patchOf reads the arguments of Edit, MultiEdit and Write. A file that Write
// replaces shows as new, since the call does not say what it held.
func patchOf(call tool.Call) string {
	var args arguments
	if call.Kind != drover.ToolEdit || len(call.Paths) != 1 || json.Unmarshal([]byte(call.Input), &args) != nil {
		return ""
	}
	if content, writes := args.text("content"); writes {
		return agent.Patch(call.Paths[0], "", content)
	}
	var patch strings.Builder
	for _, edit := range append(args.list("edits"), args) {
		before, _ := edit.text("old_string")
		after, _ := edit.text("new_string")
		patch.WriteString(agent.Patch(call.Paths[0], before, after))
	}
	return patch.String()
}
