package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/text"
)

var errGone = errors.New("the agent quit while starting")

// A conn is a running Codex. One goroutine owns the translator, and the others
// post their calls to it.
type conn struct {
	process  *proc.Process
	stdin    *jsonl.Writer
	stdout   *jsonl.Reader
	outbox   *agent.Outbox
	log      *slog.Logger
	greeting agent.Greeting

	translator *translator
	timer      <-chan time.Time
	// writing counts the requests whose writes have not ended.
	writing sync.WaitGroup

	mu     sync.Mutex
	posted []func()
	wake   chan struct{}
}

func newConn(process *proc.Process, launch agent.Launch) *conn {
	c := &conn{
		process: process,
		stdin:   jsonl.NewWriter(process.Stdin),
		stdout:  jsonl.NewReader(process.Stdout),
		outbox:  agent.NewOutbox(),
		log:     cmp.Or(launch.Log, slog.New(slog.DiscardHandler)),
		wake:    make(chan struct{}, 1),
	}
	c.translator = newTranslator(launch, func(a ask, decision agent.Decision) {
		c.post(func() { c.translator.decide(a, decision) })
	})
	return c
}

func (c *conn) Greeting() agent.Greeting    { return c.greeting }
func (c *conn) Events() <-chan agent.Event  { return c.outbox.Events() }
func (c *conn) Deliver(prompt agent.Prompt) { c.post(func() { c.translator.deliver(prompt) }) }
func (c *conn) Interrupt()                  { c.post(c.translator.interrupt) }
func (c *conn) Close()                      { c.process.End() }

func (c *conn) post(call func()) {
	c.mu.Lock()
	c.posted = append(c.posted, call)
	c.mu.Unlock()
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *conn) runPosted() {
	c.mu.Lock()
	calls := c.posted
	c.posted = nil
	c.mu.Unlock()
	for _, call := range calls {
		call()
	}
}

// await makes a request of the handshake and returns its result. Its error is
// errGone or an [*rpcError].
func await[Result any](c *conn, method string, params any) (result Result, _ error) {
	number := c.translator.request(method, params, nil)
	for {
		// Nobody drains events yet, and there is no turn for them to belong to.
		for _, line := range c.translator.take().lines {
			c.send(line)
		}
		f, ok := c.next()
		switch {
		case !ok:
			return result, errGone
		case f.answers() != number:
			c.translator.read(f)
		case f.Error != nil:
			return result, f.Error
		default:
			if err := json.Unmarshal(f.Result, &result); err != nil {
				return result, &rpcError{Message: fmt.Sprintf("cannot read Codex's answer to %s: %v", method, err)}
			}
			return result, nil
		}
	}
}

func (c *conn) run() {
	frames := make(chan *frame)
	go func() {
		defer close(frames)
		for f, ok := c.next(); ok; f, ok = c.next() {
			frames <- f
		}
	}()
	for {
		select {
		case f, ok := <-frames:
			if !ok {
				c.finish()
				return
			}
			c.translator.read(f)
		case <-c.wake:
			c.runPosted()
		case <-c.timer:
			c.translator.expire()
		}
		c.perform()
	}
}

// next returns the next frame, or false once the output has ended.
func (c *conn) next() (*frame, bool) {
	for {
		line, err := c.stdout.Next()
		if err != nil {
			return nil, false
		}
		if f, ok := parseFrame(line); ok {
			return f, true
		}
		c.log.Debug("skipped a line that is not a frame", "line", text.Line(string(line), maxDetail))
	}
}

// perform carries out what the translator has decided.
func (c *conn) perform() {
	do := c.translator.take()
	for _, line := range do.lines {
		c.send(line)
	}
	for _, event := range do.events {
		c.outbox.Emit(event)
	}
	// The timer starts after the events, or a slow reader would use it up.
	if do.timerChanged {
		c.timer = nil
		if do.timer > 0 {
			c.timer = time.After(do.timer)
		}
	}
}

func (c *conn) send(line outgoing) {
	r, ok := line.(request)
	if !ok {
		c.stdin.Send(line, nil)
		return
	}
	number := r.ID
	c.writing.Add(1)
	c.stdin.Send(r, func(_ int, err error) {
		defer c.writing.Done()
		if err != nil && number != 0 {
			c.post(func() { c.translator.writeFailed(number, err) })
			c.process.End() // No line can follow half of one.
		}
	})
}

func (c *conn) finish() {
	c.process.End() // An agent that only closed its output is of no more use.
	exit := c.process.Wait()
	c.stdin.Close()
	// A prompt that is known not to have gone out must not pass for unknown.
	c.runPosted()
	c.perform()
	c.writing.Wait()
	c.runPosted()
	c.translator.exited(exit.String())
	c.perform()
	c.outbox.Finish(agent.Exited{Detail: exit.String()})
}
