package claude

import (
	"cmp"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/text"
)

// A goneError is a CLI that quit before it was ready.
type goneError struct{ said string }

func (*goneError) Error() string { return "the agent quit while starting" }

// handshake installs the gate and fills in the greeting.
func (c *conn) handshake() error {
	c.stdin.Send(initializeRequest(), nil)
	gone := &goneError{}
	for f, ok := c.next(); ok; f, ok = c.next() {
		switch {
		case f.StartupFailure == "resume_target_not_found":
			return errNoConversation
		case f.Type == frameResult:
			gone.said = text.Line(strings.Join(f.Errors, "; "), maxDetail)
		case f.Type == frameControlRequest:
			c.translator.read(f)
			c.perform()
		case f.Type == frameControlResponse && f.Response.RequestID == initializeID:
			return c.greet(f.Response)
		}
	}
	return gone
}

func (c *conn) greet(response initializeResponse) error {
	if response.Subtype != "success" {
		return &agent.StartError{Kind: drover.RejectedStartFailed, Detail: text.Line("initialize failed: "+response.Error, maxDetail)}
	}
	ready := response.Response
	if ready.HooksApplied != nil && !*ready.HooksApplied {
		return &agent.StartError{Kind: drover.RejectedStartFailed, Detail: "Claude Code refused the hook by which drover guards tool calls"}
	}
	c.greeting = agent.Greeting{
		Conversation: c.translator.conversation,
		Version:      text.Line(ready.Version, maxDetail),
		Payer:        text.Line(ready.Account.payer(), maxDetail),
		SignedOut:    ready.Account.signedOut(),
		Resumes:      true,
	}
	return nil
}

type initializeResponse struct {
	Subtype   string
	RequestID string `json:"request_id"`
	Error     string
	Response  struct {
		Version      string `json:"claude_code_version"`
		HooksApplied *bool  `json:"hooks_applied"`
		Account      account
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
