package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

type conn struct {
	process *proc.Process
	link    *link
	outbox  *agent.Outbox
	log     *slog.Logger
	// model is the one that was asked for, if any.
	model  string
	sealed bool
	// briefing is emptied by the first delivery that takes it along.
	briefing string

	// These are fixed by the handshake.
	greeting agent.Greeting
	accepts  sdk.PromptCapabilities
	// explainDenial, if set, gives the agent the reason that ACP has no field for.
	explainDenial func(ctx context.Context, call sdk.ToolCallId, reason string)

	deliveries chan *delivery
	// commandsListed is closed once the agent has named its slash commands.
	commandsListed chan struct{}

	// emitting keeps events in the order of the steps that made them.
	emitting sync.Mutex
	// mu is never held across a write or an Emit, so methods can take it.
	mu         sync.Mutex
	translator *translator
	latest     *delivery
}

func newConn(process *proc.Process, launch agent.Launch) *conn {
	log := cmp.Or(launch.Log, slog.New(slog.DiscardHandler))
	c := &conn{
		process:        process,
		outbox:         agent.NewOutbox(),
		log:            log,
		deliveries:     make(chan *delivery, 1),
		commandsListed: make(chan struct{}),
		model:          launch.Model,
		sealed:         launch.Sealed,
		briefing:       launch.Briefing,
		translator:     newTranslator(launch),
	}
	c.translator.later = func(wait time.Duration, step func(*translator) []agent.Event) {
		go func() {
			select {
			case <-time.After(wait):
				c.translate(step)
			case <-c.link.closed():
			}
		}()
	}
	c.link = newLink(c, process.Stdin, log)
	go func() {
		c.link.listen(process.Stdout)
		process.End()
	}()
	return c
}

func (c *conn) Greeting() agent.Greeting   { return c.greeting }
func (c *conn) Events() <-chan agent.Event { return c.outbox.Events() }
func (c *conn) Close()                     { c.process.End() }

func (c *conn) Deliver(prompt agent.Prompt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := newDelivery(prompt)
	select {
	case c.deliveries <- d:
		c.latest = d
	default: // Only after an exit is an earlier delivery still waiting.
	}
}

func (c *conn) Interrupt() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.translator.interrupt()
	c.cancel()
}

// cancel needs mu.
func (c *conn) cancel() {
	if c.latest != nil && !isClosed(c.latest.interrupted) {
		close(c.latest.interrupted)
	}
}

// run writes every prompt and cancel, so a late cancel cannot overtake the next
// prompt, and a failed write is reported before the exit.
func (c *conn) run() {
	for len(c.deliveries) > 0 || !isClosed(c.link.closed()) {
		select {
		case d := <-c.deliveries:
			c.deliver(d)
		case <-c.link.closed():
		}
	}
}

// translate takes one step of the translator and emits what comes of it.
func (c *conn) translate(step func(*translator) []agent.Event) {
	c.emitting.Lock()
	defer c.emitting.Unlock()
	c.mu.Lock()
	events := step(c.translator)
	if turn := c.translator.turn; turn != nil && turn.givenUp != nil {
		c.cancel()
	}
	c.mu.Unlock()
	for _, event := range events {
		c.outbox.Emit(event)
		if ended, ok := event.(agent.TurnEnded); ok && ended.Unfit {
			c.process.End()
		}
	}
}

func (c *conn) notified(method string, params json.RawMessage) {
	if method != sdk.ClientMethodSessionUpdate {
		return
	}
	var notification sdk.SessionNotification
	if err := json.Unmarshal(params, &notification); err != nil {
		c.log.Debug("skipped an update of an unknown kind or shape", "error", err)
		return
	}
	c.translate(func(t *translator) []agent.Event { return t.update(notification) })
	if notification.Update.AvailableCommandsUpdate != nil && !isClosed(c.commandsListed) {
		close(c.commandsListed)
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
