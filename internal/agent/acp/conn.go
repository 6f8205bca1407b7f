package acp

import (
	"encoding/json"
	"log/slog"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
)

type conn struct {
	process *proc.Process
	link    *link
	outbox  *agent.Outbox
	log     *slog.Logger

	// These are fixed by the handshake.
	greeting agent.Greeting
	accepts  sdk.PromptCapabilities

	deliveries chan *delivery
	// commandsListed is closed once the agent has named its slash commands.
	commandsListed chan struct{}

	// mu is never held across a write or an Emit, so methods can take it.
	mu         sync.Mutex
	translator *translator
	latest     *delivery
}

func newConn(process *proc.Process, translator *translator, log *slog.Logger) *conn {
	c := &conn{
		process:        process,
		outbox:         agent.NewOutbox(),
		log:            log,
		deliveries:     make(chan *delivery, 1),
		commandsListed: make(chan struct{}),
		translator:     translator,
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
	if c.latest != nil && !isClosed(c.latest.interrupted) {
		close(c.latest.interrupted)
		c.translator.interrupt()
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
	c.outbox.Finish(agent.Exited{Detail: c.process.Wait().String()})
}

// translate takes one step of the translator and emits what comes of it.
func (c *conn) translate(step func(*translator) []agent.Event) {
	c.mu.Lock()
	events := step(c.translator)
	c.mu.Unlock()
	for _, event := range events {
		c.outbox.Emit(event)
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
