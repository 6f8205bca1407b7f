package claude

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const ready = `echo '{"type":"control_response","response":{"subtype":"success","request_id":"initialize"}}'; `

// standIn's script begins once the initialize request has come.
func standIn(t *testing.T, script string) *agenttest.Rig {
	t.Helper()
	return agenttest.StandIn(t, Adapter{}, "read line; "+script)
}

func TestResultOutranksTheExit(t *testing.T) {
	result := strings.Replace(success, "OURS", promptUUID("message-1"), 1)
	r := standIn(t, "echo banner; "+ready+"read probe; read line; echo noise; echo '"+result+"'; echo oops >&2; exit 3").Start()
	r.Deliver(agent.Prompt{Text: "hi"})
	events := r.Until(agenttest.Is[agent.Exited])
	agenttest.Only[agent.TurnEnded](t, events)
	assert.Equal(t, "exit status 3: oops", agenttest.Only[agent.Exited](t, events).Detail)
}

func TestHalfAPromptIsUndelivered(t *testing.T) {
	for name, script := range map[string]string{
		"the input closes": "exec <&-; " + ready + "sleep 60",
		"the agent exits":  ready + "head -c 1 >/dev/null",
	} {
		t.Run(name, func(t *testing.T) {
			r := standIn(t, script).Start()
			r.Deliver(agent.Prompt{Text: strings.Repeat("x", 4<<20)})
			assert.Equal(t, drover.RejectedWriteFailed, agenttest.Only[agent.Undelivered](t, r.Until(agenttest.Is[agent.Exited])).Kind)
		})
	}
}

func TestStartEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Adapter{}).Start(ctx, standIn(t, "sleep 600").Launch); !errors.Is(err, context.Canceled) {
		t.Errorf("the start gave %v", err)
	}
}

func TestStartNeedsTheGate(t *testing.T) {
	unhooked := strings.Replace(ready, `}}`, `,"response":{"hooks_applied":false}}}`, 1)
	assert.Contains(t, standIn(t, unhooked+"sleep 60").Refusal().Detail, "hook")

	bare := standIn(t, ready)
	bare.Launch.Process.Command = append(bare.Launch.Process.Command, "--bare")
	assert.Contains(t, bare.Refusal().Detail, "--bare")
}

func TestPayer(t *testing.T) {
	for want, a := range map[string]account{
		"":                                {APIProvider: firstParty, TokenSource: noSource},
		"account with bedrock":            {APIProvider: "bedrock", TokenSource: noSource},
		"a@example.com (Claude Max)":      {APIProvider: firstParty, Email: "a@example.com", SubscriptionType: "Claude Max"},
		"API key from apiKeyHelper":       {APIProvider: firstParty, APIKeySource: "apiKeyHelper", Email: "a@example.com"},
		"token from ANTHROPIC_AUTH_TOKEN": {APIProvider: firstParty, APIKeySource: "ANTHROPIC_API_KEY", TokenSource: "ANTHROPIC_AUTH_TOKEN"},
	} {
		assert.Equal(t, want, a.payer())
		assert.Equal(t, want == "", a.signedOut())
	}
	assert.Equal(t, false, account{}.signedOut())
}
