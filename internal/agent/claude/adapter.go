// Package claude drives Claude Code over its stream-json protocol.
//
// A translator turns frames into events and does no I/O, and a relay joins it
// to a process.
package claude

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/relay"
)

// The flags that name a conversation.
const (
	createFlag = "--session-id"
	resumeFlag = "--resume"
)

var errNoConversation = errors.New("no such conversation")

// Adapter is the [agent.Adapter] for Claude Code.
type Adapter struct{}

// Start implements [agent.Adapter].
func (Adapter) Start(ctx context.Context, launch agent.Launch) (agent.Conn, error) {
	if slices.Contains(launch.Process.Command, "--bare") {
		return nil, &agent.StartError{Kind: drover.RejectedStartFailed, Detail: "--bare would let tool calls bypass drover's guards"}
	}
	// The transcript is read before a new process can write to it.
	past := readHistory(launch)

	conn, err := resume(ctx, launch, past)
	if !errors.Is(err, errNoConversation) {
		return conn, err
	}
	if launch.Established {
		detail := fmt.Sprintf("Claude Code no longer has the conversation %q", agent.Detail(launch.Conversation))
		return nil, &agent.StartError{Kind: drover.RejectedRestartFailed, Detail: detail}
	}
	return open(ctx, launch, past, createFlag, uuid.NewString())
}

func resume(ctx context.Context, launch agent.Launch, past history) (agent.Conn, error) {
	// The CLI would take anything but a UUID for a title to search for, or a flag.
	if uuid.Validate(launch.Conversation) != nil {
		return nil, errNoConversation
	}
	// The CLI has no lock of its own, and a second process would fork the history.
	if folder, known := configFolder(launch.Process); known {
		if holder, held := archive(folder).Holder(launch.Conversation); held {
			return nil, &agent.StartError{Kind: drover.RejectedRestartFailed, Detail: holder.String() + " has it open, and must quit first"}
		}
	}
	return open(ctx, launch, past, resumeFlag, launch.Conversation)
}

// open starts a process on the conversation, which it names with flag.
func open(ctx context.Context, launch agent.Launch, past history, flag, conversation string) (agent.Conn, error) {
	t := newTranslator(conversation, launch)
	return relay.Start(ctx, command(launch, flag, conversation), launch.Log, relay.Protocol[*frame]{
		Parse:      parseFrame,
		Translator: t,
		Handshake: func(next func() (*frame, bool)) (agent.Greeting, error) {
			greeting, err := t.handshake(next)
			if launch.Find != "" {
				greeting.Evidence = past.evidence(flag == resumeFlag)
			}
			return greeting, err
		},
	})
}
