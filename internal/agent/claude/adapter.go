// Package claude drives Claude Code over its stream-json protocol.
//
// A translator turns frames into events and does no I/O, and a conn joins it to
// a process.
package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/google/uuid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/text"
)

// maxDetail is the most characters of a clause that quotes the CLI.
const maxDetail = 300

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

	c, err := resume(ctx, launch)
	resumed := err == nil
	if errors.Is(err, errNoConversation) {
		if launch.Established {
			detail := fmt.Sprintf("Claude Code no longer has the conversation %q", text.Line(launch.Conversation, maxDetail))
			return nil, &agent.StartError{Kind: drover.RejectedRestartFailed, Detail: detail}
		}
		c, err = open(ctx, launch, "--session-id", uuid.NewString())
	}
	if err != nil {
		return nil, err
	}
	if launch.Find != "" {
		c.greeting.Evidence = past.evidence(resumed)
	}
	go c.run()
	return c, nil
}

func resume(ctx context.Context, launch agent.Launch) (*conn, error) {
	// The CLI would take anything but a UUID for a title to search for, or a flag.
	if uuid.Validate(launch.Conversation) != nil {
		return nil, errNoConversation
	}
	return open(ctx, launch, "--resume", launch.Conversation)
}

// open starts a process on the conversation, which it names with flag.
func open(ctx context.Context, launch agent.Launch, flag, conversation string) (*conn, error) {
	process, err := agent.Spawn(command(launch, flag, conversation))
	if err != nil {
		return nil, err
	}
	c := newConn(process, conversation, launch.BackgroundGrace, cmp.Or(launch.Log, slog.New(slog.DiscardHandler)))

	// Ending the process releases the handshake from its read.
	stop := context.AfterFunc(ctx, process.End)
	err = c.handshake()
	if !stop() {
		err = fmt.Errorf("starting the agent: %w", ctx.Err())
	}
	if err == nil {
		return c, nil
	}
	process.Close()
	exit := process.Wait()
	if gone, ok := errors.AsType[*goneError](err); ok {
		detail := exit.String()
		if exit.Stderr == "" && gone.said != "" {
			detail += ": " + gone.said
		}
		err = &agent.StartError{Kind: drover.RejectedProviderStartFailed, Detail: detail}
	}
	return nil, err
}
