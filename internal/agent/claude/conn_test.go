package claude

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
)

const ready = `echo '{"type":"control_response","response":{"subtype":"success","request_id":"initialize"}}'; `

// standIn runs a shell script as the CLI, for what the real one cannot be made
// to do. The script begins once the initialize request has come.
func standIn(t *testing.T, script string) *rig {
	t.Helper()
	box := sandbox.New(t)
	return &rig{t: t, box: box, launch: agent.Launch{
		Process: proc.Spec{Command: []string{"sh", "-c", "read line; " + script}, Dir: box.Work, Env: box.Env()},
	}}
}

func TestResultOutranksTheExit(t *testing.T) {
	result := strings.Replace(success, "OURS", promptUUID("message-1"), 1)
	r := standIn(t, "echo banner; "+ready+"read line; echo noise; echo '"+result+"'; echo oops >&2; exit 3").start()
	r.deliver(agent.Prompt{Text: "hi"})
	events := r.until(is[agent.Exited])
	only[agent.TurnEnded](t, events)
	same(t, only[agent.Exited](t, events).Detail, "exit status 3: oops")
}

func TestHalfAPromptIsUndelivered(t *testing.T) {
	for name, script := range map[string]string{
		"the input closes": "exec <&-; " + ready + "sleep 60",
		"the agent exits":  ready + "head -c 1 >/dev/null",
	} {
		t.Run(name, func(t *testing.T) {
			r := standIn(t, script).start()
			r.deliver(agent.Prompt{Text: strings.Repeat("x", 4<<20)})
			same(t, only[agent.Undelivered](t, r.until(is[agent.Exited])).Kind, drover.RejectedWriteFailed)
		})
	}
}

func TestStartEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Adapter{}).Start(ctx, standIn(t, "sleep 600").launch); !errors.Is(err, context.Canceled) {
		t.Errorf("the start gave %v", err)
	}
}

func TestStartNeedsTheGate(t *testing.T) {
	unhooked := strings.Replace(ready, `}}`, `,"response":{"hooks_applied":false}}}`, 1)
	contains(t, refusal(t, standIn(t, unhooked+"sleep 60").launch).Detail, "hook")

	bare := standIn(t, ready).launch
	bare.Process.Command = append(bare.Process.Command, "--bare")
	contains(t, refusal(t, bare).Detail, "--bare")
}

func TestPayer(t *testing.T) {
	for want, a := range map[string]account{
		"":                                {APIProvider: firstParty, TokenSource: noSource},
		"account with bedrock":            {APIProvider: "bedrock", TokenSource: noSource},
		"a@example.com (Claude Max)":      {APIProvider: firstParty, Email: "a@example.com", SubscriptionType: "Claude Max"},
		"API key from apiKeyHelper":       {APIProvider: firstParty, APIKeySource: "apiKeyHelper", Email: "a@example.com"},
		"token from ANTHROPIC_AUTH_TOKEN": {APIProvider: firstParty, APIKeySource: "ANTHROPIC_API_KEY", TokenSource: "ANTHROPIC_AUTH_TOKEN"},
	} {
		same(t, a.payer(), want)
		same(t, a.signedOut(), want == "")
	}
	same(t, account{}.signedOut(), false)
}
