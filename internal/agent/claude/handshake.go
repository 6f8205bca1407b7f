package claude

import (
	"cmp"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/relay"
)

// handshake installs the gate.
func (t *translator) handshake(next func() (*frame, bool)) (agent.Greeting, error) {
	t.Send(initializeRequest())
	gone := &relay.GoneError{}
	for f, ok := next(); ok; f, ok = next() {
		switch {
		case f.StartupFailure == "resume_target_not_found":
			return agent.Greeting{}, errNoConversation
		case f.Type == frameResult:
			gone.Said = agent.Detail(strings.Join(f.Errors, "; "))
		case f.Type == frameControlRequest:
			t.Read(f)
		case f.Type == frameControlResponse && f.Response.RequestID == initializeID:
			t.checkpoint.plan = f.Response.Response.Account.SubscriptionType != ""
			return greet(t.conversation, f.Response)
		}
	}
	return agent.Greeting{}, gone
}

func greet(conversation string, response controlResponse) (agent.Greeting, error) {
	if response.Subtype != "success" {
		return agent.Greeting{}, agent.Refuse(drover.RejectedStartFailed, "initialize failed: "+response.Error)
	}
	ready := response.Response
	if ready.HooksApplied != nil && !*ready.HooksApplied {
		return agent.Greeting{}, &agent.StartError{Kind: drover.RejectedStartFailed, Detail: "Claude Code refused the hook by which drover guards tool calls"}
	}
	return agent.Greeting{
		Conversation: conversation,
		Version:      agent.Detail(ready.Version),
		Payer:        agent.Detail(ready.Account.payer()),
		SignedOut:    ready.Account.signedOut(),
		Resumes:      true,
	}, nil
}

// A controlResponse answers the initialize request or a probe.
type controlResponse struct {
	Subtype   string
	RequestID string `json:"request_id"`
	Error     string
	Response  struct {
		Version      string `json:"claude_code_version"`
		HooksApplied *bool  `json:"hooks_applied"`
		Account      account
		totals
	}
}

type account struct {
	APIProvider      string
	APIKeySource     string
	TokenSource      string
	Email            string
	SubscriptionType string
}

const (
	firstParty = "firstParty"
	noSource   = "none"
)

// payer follows the CLI's order of preference among credentials.
func (a account) payer() string {
	present := func(source string) bool { return source != "" && source != noSource }
	switch {
	case a.APIProvider != "" && a.APIProvider != firstParty:
		return "account with " + a.APIProvider
	case a.TokenSource == "ANTHROPIC_AUTH_TOKEN":
		return "token from " + a.TokenSource
	case present(a.APIKeySource):
		return "API key from " + a.APIKeySource
	case a.Email != "" && a.SubscriptionType != "":
		return a.Email + " (" + a.SubscriptionType + ")"
	case a.Email == "" && present(a.TokenSource):
		return "token from " + a.TokenSource
	default:
		return cmp.Or(a.Email, a.SubscriptionType)
	}
}

func (a account) signedOut() bool {
	return a.APIProvider == firstParty && a.TokenSource == noSource && a.payer() == ""
}
