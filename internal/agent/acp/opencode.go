package acp

import (
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

func openCodeTraits() agent.Traits {
	return agent.Traits{
		TestedVersion: "1.19.5", HearsReasons: true, LiveTokens: true, Cost: true, SplitsTokens: true, Footprint: openCodeFootprint,
		Ungated: "a shell line that starts no program, such as a bare `> file`, " +
			"what a project's settings or an agent's file allow to one agent by name, and your own plugins",
		Login: agent.Login{
			DirVariable: "XDG_DATA_HOME",
			// A provider's own key pays whenever the folder has no login for that provider.
			Overrides: []string{
				"OPENCODE_AUTH_CONTENT", "OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY",
				"GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY",
			},
		},
	}
}

// openCode is the dialect of OpenCode. Much of what it does shows only on its
// own server, for which see [openCodeWatch].
type openCode struct {
	plain
	// servers are the names of its MCP servers.
	servers []string
}

func (openCode) update(t *turn, u sdk.SessionUpdate) ([]agent.Event, bool) {
	switch {
	case u.ToolCall != nil && u.ToolCall.Status == sdk.ToolCallStatusPending:
		// The call starts with its next update, which has the arguments.
		t.tool(openCodeCall(u.ToolCall.ToolCallId, openCodeName(u.ToolCall), nil), ownThread)
	case u.ToolCallUpdate != nil:
		return t.updateTool(openCodeUpdate(u.ToolCallUpdate)), true
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.MessageId != nil && string(*u.AgentMessageChunk.MessageId) == t.watchedSummary:
		// A summary is not said to the person.
	default:
		return nil, false
	}
	return t.output(agent.Thinking{}), true
}

// stopWay allows for a cancel that reaches the main loop last. Whatever ends a
// call sooner, be it an answer or a subagent's end, starts another model call.
func (openCode) stopWay(t *turn) stopWay {
	for _, use := range t.tools {
		if use.name == openCodeDelegate && use.started && !use.ended && !use.waits() {
			return byExit
		}
	}
	return byCancelAlone
}

func (openCode) conclude(_ *turn, r reply, ended *agent.TurnEnded) {
	if r.err == nil {
		return
	}
	var data struct{ ErrorName string }
	if json.Unmarshal(r.err.Data, &data) != nil || data.ErrorName == "" {
		return
	}
	// Every error is called internal, whatever the provider said.
	ended.Report.Text = strings.TrimPrefix(errorText(&sdk.RequestError{Code: r.err.Code, Message: r.err.Message}), "Internal error: ")
	if data.ErrorName == openCodeOverflow {
		ended.Report.Class = drover.FailureContext
	}
}
