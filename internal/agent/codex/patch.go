package codex

import (
	"encoding/json"
	"strings"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// patchOf reads the changes of a [patchCall]'s item. For a file that is added or
// deleted, Codex gives the content in place of a diff.
func patchOf(call tool.Call) string {
	var input struct {
		Changes []change `json:"changes"`
	}
	if call.Name != "apply_patch" || json.Unmarshal([]byte(call.Input), &input) != nil {
		return ""
	}
	var patch strings.Builder
	for _, c := range input.Changes {
		switch c.Kind.Type {
		case "add":
			patch.WriteString(agent.Patch(c.Path, "", c.Diff))
		case "delete":
			patch.WriteString(agent.Patch(c.Path, c.Diff, ""))
		default:
			patch.WriteString(agent.PatchOfHunks(c.Path, c.Diff))
		}
	}
	return patch.String()
}
