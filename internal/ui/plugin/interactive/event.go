// Package interactive decides when to continue a conversation that a person
// holds in Claude Code's own terminal interface. It is pure. The JSON of its
// types is spoken with the plugin, which may still be an older build's.
package interactive

import (
	"time"

	"github.com/drover-sh/drover/internal/rules/recovery"
)

// Kind is what happened in the conversation.
type Kind string

// The kinds of an [Event].
const (
	// Loaded is the plugin's start, or its reload with the state that it had.
	Loaded Kind = "loaded"
	// Prompted is any prompt but the plugin's own.
	Prompted    Kind = "prompted"
	TurnChanged Kind = "turn"
	Failed      Kind = "failed"
	// Woken is the plugin's timer.
	Woken Kind = "woken"
	// Refused means that Claude Code did not take a continue.
	Refused Kind = "refused"
	// Asked is the slash command, after any change that it made.
	Asked Kind = "asked"
	// Left means that the conversation was cleared or left for another.
	Left Kind = "left"
)

// Turn is where the main conversation's latest turn stands, in Claude Code's words.
type Turn string

// The states of a turn. It is empty before the plugin has seen one.
const (
	TurnRunning  Turn = "running"
	TurnAnswered Turn = "answer"
	TurnAborted  Turn = "aborted"
	TurnRefused  Turn = "refusal"
	TurnErrored  Turn = "error"
)

// An Event is what the plugin saw.
type Event struct {
	Kind Kind `json:"kind"`
	// Turn comes with every kind, since Claude Code reports a failure apart from
	// the end of its turn, and in no fixed order.
	Turn Turn `json:"turn"`
	// Origin is where a prompt came from.
	Origin string `json:"origin"`
	// Subagent is the id of the one that failed, if one did.
	Subagent string `json:"subagent"`
	// Category is Claude Code's name for a failure.
	Category string `json:"category"`
	// Text is a failure's message, the reason for a refusal, or a command's arguments.
	Text string `json:"text"`
}

func (e Event) byPerson() bool { return e.Origin == "composer" || e.Origin == "bridge" }

// A State is one stretch of failures. The plugin keeps it, and hands it back
// with each event.
type State struct {
	// Continues counts those that were sent.
	Continues int  `json:"continues,omitempty"`
	Compacted bool `json:"compacted,omitempty"`
	ToldLimit bool `json:"toldLimit,omitempty"`
	// TimesOff is that of the settings when the stretch began.
	TimesOff int  `json:"timesOff,omitempty"`
	Wait     Wait `json:"wait,omitzero"`
	// Sending is the way of a continue whose turn has not ended.
	Sending Way `json:"sending,omitempty"`
}

// A Wait is a continue to come.
type Wait struct {
	Label string    `json:"label"`
	Until time.Time `json:"until"`
	// Compact is set until the compaction that must come first is asked for.
	Compact bool `json:"compact,omitempty"`
}

// Way is how a prompt reaches the model.
type Way string

// The ways to send, in the order that they are tried.
const (
	// Plain reads as a prompt that the person typed.
	Plain Way = "plain"
	// Framed reads as a message from the plugin.
	Framed Way = "framed"
)

// A Send is a continue that is due.
type Send struct {
	Text string `json:"text"`
	Way  Way    `json:"way"`
}

// World is all that a step may know besides the state and the event.
type World struct {
	Policy recovery.Policy
	// Now is in the person's zone.
	Now time.Time
	// Chance is uniform in [0, 1).
	Chance float64
}

// Duties are what the plugin is to do after a step.
type Duties struct {
	// Notice is a line for the person.
	Notice string
	// Announce is set when a wait has begun.
	Announce bool
	// Compact asks for a compaction before the next event.
	Compact bool
	Send    *Send
}
