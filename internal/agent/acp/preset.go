package acp

import (
	"context"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// A Preset is an agent whose particular ways drover knows.
type Preset string

// The presets.
const (
	Gemini   Preset = "gemini"
	OpenCode Preset = "opencode"
)

// Traits implements [agent.Adapter].
func (a Adapter) Traits() agent.Traits {
	switch a.Preset {
	case Gemini:
		return geminiTraits()
	case OpenCode:
		return openCodeTraits()
	default:
		return agent.Traits{Cost: true, Ungated: "any call that it does not ask about", Footprint: scriptedFootprint}
	}
}

// A setup prepares one process of a preset. Its methods are called in this order.
type setup interface {
	// arrange adds to the command. Files in scratch last as long as the process.
	arrange(spec proc.Spec, scratch string) (proc.Spec, error)
	// connect runs once the agent answers, before it has a session.
	connect(ctx context.Context, c *conn) error
	// dialect is given the name that the agent greets with.
	dialect(agentName string) dialect
	// adjust runs once the session is open.
	adjust(c *conn, s session) error
}

func (p Preset) setup(sealed bool) setup {
	switch p {
	case Gemini:
		return &geminiSetup{sealed: sealed}
	case OpenCode:
		return &openCodeSetup{sealed: sealed}
	default:
		return plain{}
	}
}

// A dialect reads what one agent means beyond the protocol. It does no I/O, and
// needs no setup.
type dialect interface {
	// forgot tells a conversation that the agent threw away from a failure to load it.
	forgot(failure *sdk.RequestError) bool
	// update reports false to leave an update to the usual reading.
	update(t *turn, u sdk.SessionUpdate) ([]agent.Event, bool)
	// describe works out what a call would do.
	describe(c claim) tool.Call
	// argumentsApart says that only a call's updates have its arguments, and that
	// a request to run it may overtake them, or come twice.
	argumentsApart(call sdk.ToolCallId) bool
	// stopWay says how a turn can be cut short.
	stopWay(t *turn) stopWay
	// conclude corrects the usual reading of a turn's end.
	conclude(t *turn, r reply, ended *agent.TurnEnded)
}

type stopWay int

const (
	// byCancel is the protocol's: a cancel, and "cancelled" for each open request.
	byCancel stopWay = iota
	// byCancelAlone answers the open requests only when the turn is over.
	byCancelAlone
	// byExit ends the process.
	byExit
)

func (plain) dialect(agentName string) dialect {
	switch name := strings.ToLower(agentName); {
	case strings.HasPrefix(name, string(Gemini)):
		return &gemini{}
	case name == string(OpenCode):
		return openCode{}
	default:
		return plain{}
	}
}

// plain is the setup and the dialect of an agent that is known only by its protocol.
type plain struct{}

func (plain) arrange(spec proc.Spec, _ string) (proc.Spec, error)   { return spec, nil }
func (plain) connect(context.Context, *conn) error                  { return nil }
func (plain) adjust(*conn, session) error                           { return nil }
func (plain) forgot(*sdk.RequestError) bool                         { return false }
func (plain) update(*turn, sdk.SessionUpdate) ([]agent.Event, bool) { return nil, false }
func (plain) describe(c claim) tool.Call                            { return c.fullByTitle() }
func (plain) argumentsApart(sdk.ToolCallId) bool                    { return false }
func (plain) stopWay(*turn) stopWay                                 { return byCancel }
func (plain) conclude(*turn, reply, *agent.TurnEnded)               {}
