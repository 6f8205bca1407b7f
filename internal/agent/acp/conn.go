package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"strconv"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/relay"
)

var errDisconnected error = &relay.GoneError{}

// A frame is one line of JSON-RPC: a request if it has a method and an id, a
// notification if it has only a method, and otherwise a response.
type frame struct {
	ID     *json.RawMessage  `json:"id"`
	Method string            `json:"method"`
	Params json.RawMessage   `json:"params"`
	Result json.RawMessage   `json:"result"`
	Error  *sdk.RequestError `json:"error"`

	// step is set, and nothing else, for what [conn.post] brings.
	step func()
}

func parseFrame(line []byte) (f frame, ok bool) {
	err := json.Unmarshal(line, &f)
	return f, err == nil && (f.ID != nil || f.Method != "")
}

type outgoing struct {
	JSONRPC string            `json:"jsonrpc"`
	ID      any               `json:"id,omitempty"`
	Method  string            `json:"method,omitempty"`
	Params  any               `json:"params,omitempty"`
	Result  any               `json:"result,omitempty"`
	Error   *sdk.RequestError `json:"error,omitempty"`
}

const jsonRPC = "2.0"

// A reply is the agent's response to a request of ours.
type reply struct {
	result json.RawMessage
	err    *sdk.RequestError
}

// A process is the part of a [proc.Process] that a conn uses.
type process interface {
	End()
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// A conn is the [relay.Translator] for ACP. It keeps track of requests and replies,
// and leaves what they mean to its translator.
type conn struct {
	relay.Effects
	translator *translator
	process    process
	log        *slog.Logger
	// model is the one that was asked for, if any.
	model  string
	sealed bool
	// briefing is emptied by the first delivery that takes it along.
	briefing string

	// next reads a frame during the handshake, which also fixes the fields below it.
	next     func() (frame, bool)
	greeting agent.Greeting
	accepts  sdk.PromptCapabilities
	// explainDenial, if set, gives the agent the reason that ACP has no field for. It may block.
	explainDenial func(call sdk.ToolCallId, reason string)

	// ready is closed after the handshake, and gone once the agent is.
	ready, gone chan struct{}
	aside       chan frame

	// requests counts ours. Only the latest can be open, and then onReply is set.
	requests int
	onReply  func(reply)
	// commandsListed is set once the agent has named its slash commands.
	commandsListed bool
	// delivery is nil between prompts.
	delivery *delivery
}

func newConn(launch agent.Launch) *conn {
	c := &conn{
		translator: newTranslator(launch),
		log:        cmp.Or(launch.Log, slog.New(slog.DiscardHandler)),
		model:      launch.Model, sealed: launch.Sealed, briefing: launch.Briefing,
		ready: make(chan struct{}), gone: make(chan struct{}), aside: make(chan frame),
	}
	c.translator.later = func(wait time.Duration, step func(*translator) []agent.Event) {
		time.AfterFunc(wait, func() { c.post(func() { c.emit(step(c.translator)) }) })
	}
	return c
}

// post is how another goroutine has a step taken on the relay's.
func (c *conn) post(step func()) {
	select {
	case c.aside <- frame{step: step}:
	case <-c.gone:
	}
}

// Read implements [relay.Translator].
func (c *conn) Read(f frame) {
	switch d := c.delivery; {
	case f.step != nil:
		f.step()
	case d != nil && d.reply != nil:
		d.afterReply = append(d.afterReply, f)
	case f.ID == nil:
		c.notified(f.Method, f.Params)
	case f.Method != "":
		c.asked(f)
	case c.onReply != nil && string(*f.ID) == strconv.Itoa(c.requests):
		onReply := c.onReply
		c.onReply = nil
		onReply(reply{f.Result, f.Error})
	}
	c.proceed()
}

// emit passes on what came of a step of the translator, and acts on it.
func (c *conn) emit(events []agent.Event) {
	for _, event := range events {
		c.Emit(event)
		if ended, ok := event.(agent.TurnEnded); ok && ended.Unfit {
			c.process.End()
		}
	}
	if turn := c.translator.turn; turn != nil && turn.givenUp != nil {
		c.cancel()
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
	c.commandsListed = c.commandsListed || notification.Update.AvailableCommandsUpdate != nil
	c.emit(c.translator.update(notification))
}

func (c *conn) call(method string, params any, onReply func(reply), failed func(error)) {
	c.requests++
	c.onReply = onReply
	c.SendTracked(outgoing{JSONRPC: jsonRPC, ID: c.requests, Method: method, Params: params}, failed)
}

// request is for the handshake. It waits for the reply, and decodes it into result unless that is nil.
func (c *conn) request(method string, params, result any) error {
	var got reply
	// A failed write ends the agent, and so its output.
	c.call(method, params, func(r reply) { got = r }, func(error) {})
	for c.onReply != nil {
		f, ok := c.next()
		if !ok {
			return errDisconnected
		}
		c.Read(f)
	}
	switch {
	case got.err != nil:
		return got.err
	case result == nil || len(got.result) == 0:
		return nil
	default:
		return json.Unmarshal(got.result, result)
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
