// Package agent is the one interface behind which coding agents differ. An
// adapter turns a protocol into the events of this package and decides nothing:
// timeouts, retries and outcomes belong to the engine and its rules.
package agent

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/text"
)

// An Adapter speaks one agent protocol.
type Adapter interface {
	// Start launches the agent and returns once it is ready for a prompt. It
	// calls no model. ctx bounds the start only. After an error, which is a
	// [*StartError] or wraps ctx's, no process is left.
	Start(ctx context.Context, launch Launch) (Conn, error)
	Traits() Traits
}

// A Launch is everything that starting an agent needs.
type Launch struct {
	// Process is the configured command. The adapter adds what its protocol needs.
	Process proc.Spec
	// Model is empty for the agent's own default.
	Model string
	// Conversation is the agent's id of the conversation to resume, if any.
	Conversation string
	// Established means that the conversation holds an accepted message, so
	// that losing it is an error. Otherwise a missing one starts afresh.
	Established bool
	// Find asks for [Greeting.Evidence] about a message. The process that it
	// was handed to is known to be dead.
	Find drover.MessageID
	// CostSoFarMicroUSD is what the conversation is known to have cost, for an
	// agent that reports only a running total.
	CostSoFarMicroUSD int64
	// Sealed is for work on a folder that is not trusted. The agent must load no
	// hooks, MCP servers, skills, settings or instructions from it, and must take
	// a prompt as plain text, with no @file and no command in it.
	Sealed bool
	// Briefing, if set, is a line that the model must have beside its own instructions.
	Briefing string
	// Server, if set, is an MCP server for the agent to start beside its own.
	Server *Server
	// Schema, if set, is the JSON Schema of every answer. An agent that has
	// structured output uses it, and its [TurnEnded.Answer] is then that JSON.
	Schema json.RawMessage
	// RetryPatience is how long the agent's own retries may go on, or announce
	// that they will. Then the adapter ends the turn with their error, so that
	// the wait becomes drover's: visible, bounded, and without a slot.
	RetryPatience time.Duration
	// BackgroundGrace is how long background commands may outlast the answer.
	BackgroundGrace time.Duration
	Log             *slog.Logger
}

// ServerName is that of drover's MCP server.
const ServerName = "drover"

// A Server is an MCP server on stdio. Its JSON is what the agents' settings have.
type Server struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
}

// A Conn is a running agent. No method blocks, and each may be called from any
// goroutine, also after the agent has exited.
type Conn interface {
	Greeting() Greeting
	// Events must be drained. Its last value is [Exited], and then it closes.
	Events() <-chan Event
	// Deliver begins a turn, which ends with one [TurnEnded] or [Undelivered]
	// unless [Exited] comes first. Only one turn is in flight at a time.
	Deliver(prompt Prompt)
	// Interrupt asks the agent to end the turn. It is harmless between turns.
	Interrupt()
	// Close ends the agent and every process that it started.
	Close()
}

// A Greeting is what an agent says about itself once it is ready.
type Greeting struct {
	Conversation string
	Version      string
	// Payer names the login or key that pays, never the secret itself. It is
	// empty if the agent does not say.
	Payer string
	// SignedOut is set when the agent reports having no credentials at all.
	SignedOut bool
	// Resumes says whether a later process could take this conversation up.
	Resumes bool
	// Forgot is set when an established conversation had to start afresh
	// because this agent cannot resume any.
	Forgot   bool
	Evidence recovery.Evidence
}

// A Prompt is a message's content on its way to the agent.
type Prompt struct {
	ID          drover.MessageID
	Text        string
	Attachments []Attachment
	// CompactFirst asks the agent to shrink its context before it reads the
	// prompt, if it has a way to.
	CompactFirst bool
}

// An Attachment is a checked file. Its MediaType is text/plain (UTF-8),
// application/pdf, or image/png, jpeg, gif or webp.
type Attachment struct {
	Name      string
	MediaType string
	Data      []byte
}

// A StartError is a start that failed, so that no message reached the agent.
type StartError struct {
	Kind drover.RejectionKind
	// Detail is a short clause, such as the end of the agent's stderr.
	Detail string
}

func (e *StartError) Error() string { return string(e.Kind) + ": " + e.Detail }

// Refuse returns the error for a start that failed, as the agent explains it.
func Refuse(kind drover.RejectionKind, detail string) *StartError {
	return &StartError{Kind: kind, Detail: Detail(detail)}
}

// Detail cuts an agent's words to one short line, for an error, a notice or a name.
func Detail(s string) string { return text.Line(s, 300) }

// Summary cuts the description of a tool call to one line. It is generous, since
// a person approves a command by its summary.
func Summary(s string) string { return text.Line(s, 2000) }
