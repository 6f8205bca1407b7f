package modelapi

import "slices"

// structuredTool is how Claude Code takes an answer that has a schema.
const structuredTool = "StructuredOutput"

// Structured answers with value as JSON, so that one script serves every agent:
// by Claude Code's tool where that is on offer, and otherwise as text. Either
// ends the turn, unless Claude Code finds that the value breaks its schema.
func Structured(value any) Reply { return ToolCall(structuredTool, value) }

func (r Reply) structuredFor(request Request) Reply {
	if slices.Contains(request.Tools, structuredTool) {
		return r
	}
	r.blocks = slices.Clone(r.blocks)
	for i, b := range r.blocks {
		if b.tool == structuredTool {
			r.blocks[i] = block{kind: textBlock, body: b.body}
		}
	}
	return r
}
