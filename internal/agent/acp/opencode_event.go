package acp

import (
	"encoding/json"
	"math"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
)

type openCodeEvent struct {
	Type       string
	Properties struct {
		SessionID sdk.SessionId
		Part      openCodePart
		// Info is a message.
		Info   struct{ ID, Agent string }
		Status struct {
			Type, Message string
			Attempt       int
			// Next is the time of the next attempt, in Unix milliseconds.
			Next float64
		}
		Error struct {
			Name string
			Data struct {
				Message         string
				StatusCode      int
				ResponseHeaders map[string]string
			}
		}

		// These are a question's.
		ID, Permission string
		Patterns       []string
		Metadata       json.RawMessage
		Tool           struct{ CallID sdk.ToolCallId }
		// These are its answer's.
		RequestID, Reply string
	}
}

// An openCodePart is a text, a tool call or the end of a model call.
type openCodePart struct {
	Type      string
	SessionID sdk.SessionId
	MessageID string

	Text      string
	Synthetic bool
	Time      struct{ End float64 }

	CallID sdk.ToolCallId
	Tool   string
	State  struct {
		Status, Output, Error string
		Input                 json.RawMessage
	}

	Reason string
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

func (p openCodePart) usage() agent.Spent {
	if p.Type != "step-finish" {
		return agent.Spent{}
	}
	used := p.Tokens
	output := used.Output + used.Reasoning
	return agent.Spent{
		Tokens: used.Input + used.Cache.Read + used.Cache.Write + output, Cached: used.Cache.Read, Output: output,
		CostMicroUSD: int64(math.Round(min(p.Cost, maxDollars) * 1e6)),
	}
}
