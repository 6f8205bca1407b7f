package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// A Protocol is how to talk to one process.
type Protocol[Frame any] struct {
	// Parse reports false for a line that is not a frame.
	Parse      func(line []byte) (Frame, bool)
	Translator Translator[Frame]
	// Spawned, if set, is given the process before the handshake.
	Spawned func(*proc.Process)
	// Handshake has the translator to itself until the agent is ready. Each call
	// of next sends the translator's lines and returns the agent's next frame,
	// or false once its output has ended.
	Handshake func(next func() (Frame, bool)) (agent.Greeting, error)
	// Aside, if set, brings frames that do not come by the agent's output. They
	// wait until the handshake is over.
	Aside <-chan Frame
	// Release, if set, is called once the agent is gone or has failed to start.
	Release func()
}

// A GoneError is a handshake's error for an agent that quit before it was ready.
type GoneError struct {
	// Said is a reason from the agent's frames, for when it left none on stderr.
	Said string
}

func (*GoneError) Error() string { return "the agent quit while starting" }

// Start spawns the agent and holds the handshake, which ctx bounds. If that
// fails it leaves no process, and a [*GoneError] becomes an [*agent.StartError].
// The log may be nil.
func Start[Frame any](ctx context.Context, spec proc.Spec, log *slog.Logger, protocol Protocol[Frame]) (agent.Conn, error) {
	release := protocol.Release
	if release == nil {
		release = func() {}
	}
	process, err := proc.Start(spec)
	if err != nil {
		release()
		return nil, agent.SpawnError(err)
	}
	if protocol.Spawned != nil {
		protocol.Spawned(process)
	}
	c := &conn[Frame]{
		process:    process,
		stdin:      jsonl.NewWriter(process.Stdin),
		stdout:     jsonl.NewReader(process.Stdout),
		outbox:     agent.NewOutbox(),
		log:        cmp.Or(log, slog.New(slog.DiscardHandler)),
		parse:      protocol.Parse,
		translator: protocol.Translator,
		aside:      protocol.Aside,
		release:    release,
		wake:       wakeup.New(),
	}

	// Ending the process releases the handshake from its read.
	stop := context.AfterFunc(ctx, process.End)
	c.greeting, err = protocol.Handshake(c.exchange)
	if !stop() {
		err = fmt.Errorf("starting the agent: %w", ctx.Err())
	}
	if err == nil {
		go c.run()
		return c, nil
	}
	process.Close()
	exit := process.Wait()
	release()
	if gone, ok := errors.AsType[*GoneError](err); ok {
		detail := exit.String()
		if exit.Stderr == "" && gone.Said != "" {
			detail += ": " + gone.Said
		}
		err = &agent.StartError{Kind: drover.RejectedProviderStartFailed, Detail: detail}
	}
	return nil, err
}

// exchange is a step of the handshake. It performs only the lines: nobody drains
// events yet, and there is no turn for them to belong to.
func (c *conn[Frame]) exchange() (Frame, bool) {
	for _, line := range c.translator.Take().Lines {
		c.send(line)
	}
	return c.next()
}
