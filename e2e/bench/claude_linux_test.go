package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func BenchmarkClaudeTurn(b *testing.B) {
	const tools = 10
	r := newRig(b, fmt.Sprintf("agents.claude.command = [%q]", sandbox.Claude(b)))
	calls := 0
	model := modelapi.Start(b, func(modelapi.Request) modelapi.Reply {
		if calls++; calls%(tools+1) == 0 {
			return modelapi.Text("done")
		}
		return modelapi.Shell("echo " + word(calls))
	})
	r.env = append(r.box.ClaudeEnv(model.URL, sandbox.APIKey), "DROVER_HOME="+r.home)
	r.drover("daemon", "restart")
	bare, hooked := r.bareClaude(), r.bareClaude()
	fmt.Fprintln(hooked.out, `{"type":"control_request","request_id":"i","request":{"subtype":"initialize","hooks":`+
		`{"PreToolUse":[{"hookCallbackIds":["before"]}],"PostToolBatch":[{"hookCallbackIds":["after"]}]}}}`)

	times := inTurns(30, func() {
		if done := r.completed(r.send(drover.Request{Agent: "claude", Session: "s", Prompt: "go"}).ID); done.Usage.ToolCalls != tools {
			b.Fatalf("the turn had %d calls", done.Usage.ToolCalls)
		}
	}, func() { r.turnOn(bare) }, func() { r.turnOn(hooked) })
	// Each conversation grows and slows, so a turn is compared with its neighbour.
	against := func(what string, turns, baseline samples, atMost float64) figure {
		var ratios samples
		for i, other := range baseline {
			ratios = append(ratios, turns[i]/other)
		}
		return figure{what: what, unit: "ms", drover: ratios.median() * baseline.median(), baseline: baseline.median(), atMost: atMost}
	}
	report(b, against("a ten-tool turn on Claude Code, p50", times[0], times[2], 1.05), against("  its hooks that do nothing, and none", times[2], times[1], 0))
}

func (r *rig) bareClaude() peer {
	return r.start(sandbox.Claude(r), "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
		"--include-partial-messages", "--allowedTools", "Bash")
}

// turnOn answers any hook at once.
func (r *rig) turnOn(claude peer) {
	fmt.Fprintln(claude.out, `{"type":"user","message":{"role":"user","content":"go"}}`)
	for line := ""; !strings.Contains(line, `"type":"result"`); {
		var err error
		line, err = claude.in.ReadString('\n')
		if assert.NoError(r, err); strings.Contains(line, `"hook_callback"`) {
			var hook struct {
				ID string `json:"request_id"`
			}
			assert.NoError(r, json.Unmarshal([]byte(line), &hook))
			fmt.Fprintf(claude.out, `{"type":"control_response","response":{"subtype":"success","request_id":%q,"response":{}}}`+"\n", hook.ID)
		}
	}
}
