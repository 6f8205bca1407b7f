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

// A profile is all that is particular to one preset.
type profile struct {
	traits func() agent.Traits
	setup  func(sealed bool) setup
	// recognize returns the dialect if a name that an agent greets with, in lower case, is this one's.
	recognize func(name string) (dialect, bool)
	// serve are the arguments that make it speak ACP, and resume opens a conversation without them.
	serve  []string
	resume string
}

// profile is that of an agent known only by its protocol, unless p is a preset.
func (p Preset) profile() profile {
	if found, ok := profiles()[p]; ok {
		return found
	}
	return profile{
		traits: func() agent.Traits {
			return agent.Traits{Cost: true, Ungated: "any call that it does not ask about", Footprint: scriptedFootprint}
		},
		setup: func(bool) setup { return plain{} },
	}
}

func profiles() map[Preset]profile {
	return map[Preset]profile{
		Gemini:   geminiProfile(),
		OpenCode: openCodeProfile(),
	}
}

// Traits implements [agent.Adapter].
func (a Adapter) Traits() agent.Traits { return a.Preset.profile().traits() }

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
	for _, profile := range profiles() {
		if dialect, ok := profile.recognize(strings.ToLower(agentName)); ok {
			return dialect
		}
	}
	return plain{}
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
