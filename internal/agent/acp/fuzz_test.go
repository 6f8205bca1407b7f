package acp

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/agent"
)

type noProcess struct{ process }

func (noProcess) End() {}

// FuzzTurn checks that no output can break the order of events.
func FuzzTurn(f *testing.F) {
	f.Add(strings.Join([]string{
		notification(says("hi")),
		notification(chunk("agent_thought", "[Retry 1/2] busy. Retrying in 3s...")),
		request(1, "session/request_permission", asksToRun),
		notification(`{"sessionUpdate":"tool_call","toolCallId":"t","title":"x","rawInput":{"command":["a"]}}`),
		notification(`{"sessionUpdate":"tool_call_update","toolCallId":"t","status":"failed"}`),
		notification(`{"sessionUpdate":"usage_update","used":1,"size":2,"cost":{"amount":0.5,"currency":"USD"}}`),
		`{"id":1,"result":{"stopReason":"end_turn","usage":{"totalTokens":3}}}`,
		notification(says("late")),
	}, "\n"))
	f.Add(`{"id":1,"error":{"code":-32602,"message":"no","data":{"status":500}}}` + "\r\n" + `{"id":1}`)
	f.Add("garbage\n{\"id\":{},\"method\":\"$/cancel_request\"}\n{\"id\":1,\"error\":7}\n[")

	f.Fuzz(func(t *testing.T, output string) {
		c := newConn(agent.Launch{})
		c.process = noProcess{}
		c.translator.ready(&gemini{}, "s", false)
		c.Deliver(agent.Prompt{Text: "hi"})
		for line := range strings.Lines(output) {
			if f, ok := parseFrame([]byte(line)); ok {
				c.Read(f)
			}
		}
		checkOrder(t, c.Take().Events)
	})
}

func checkOrder(t *testing.T, events []agent.Event) {
	received := false
	started, ended := map[string]bool{}, map[string]bool{}
	for i, event := range events {
		ok, last := received, i == len(events)-1
		switch e := event.(type) {
		case agent.Receipt:
			ok, received = !received, true
		case agent.Notice:
			ok = e.Quiet >= 0
		case agent.Spent:
			ok = e.Tokens >= 0 && e.CostMicroUSD >= 0
		case agent.ToolStarted:
			ok, started[e.Call.ID] = received && !started[e.Call.ID], true
		case agent.ToolAsks:
			ok = started[e.Call.ID]
		case agent.ToolEnded:
			ok, ended[e.Call.ID] = started[e.Call.ID] && !ended[e.Call.ID], true
		case agent.TurnEnded:
			ok = received && last && e.Kind != 0
		case agent.Undelivered:
			ok = !received && last
		}
		if !ok {
			t.Fatalf("event %d is out of place in %+v", i, events)
		}
	}
}
