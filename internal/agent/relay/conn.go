package relay

import (
	"log/slog"
	"sync"
	"time"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// A conn is a running agent. One goroutine owns the translator, and the others
// post their calls to it.
type conn[Frame any] struct {
	process  *proc.Process
	stdin    *jsonl.Writer
	stdout   *jsonl.Reader
	outbox   *agent.Outbox
	log      *slog.Logger
	greeting agent.Greeting

	parse      func([]byte) (Frame, bool)
	translator Translator[Frame]
	aside      <-chan Frame
	release    func()
	timer      <-chan time.Time
	// writing counts the tracked lines whose writes have not ended.
	writing sync.WaitGroup

	mu     sync.Mutex
	posted []func()
	wake   wakeup.Signal
}

func (c *conn[Frame]) Greeting() agent.Greeting    { return c.greeting }
func (c *conn[Frame]) Events() <-chan agent.Event  { return c.outbox.Events() }
func (c *conn[Frame]) Deliver(prompt agent.Prompt) { c.post(func() { c.translator.Deliver(prompt) }) }
func (c *conn[Frame]) Interrupt()                  { c.post(c.translator.Interrupt) }
func (c *conn[Frame]) Close()                      { c.process.End() }

func (c *conn[Frame]) post(call func()) {
	c.mu.Lock()
	c.posted = append(c.posted, call)
	c.mu.Unlock()
	c.wake.Notify()
}

func (c *conn[Frame]) runPosted() {
	c.mu.Lock()
	calls := c.posted
	c.posted = nil
	c.mu.Unlock()
	for _, call := range calls {
		call()
	}
}

func (c *conn[Frame]) run() {
	frames := make(chan Frame)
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
			c.translator.Read(f)
		case f := <-c.aside:
			c.translator.Read(f)
		case <-c.wake:
			c.runPosted()
		case <-c.timer:
			c.translator.Expire()
		}
		c.perform()
	}
}

// next returns the next frame, or false once the output has ended.
func (c *conn[Frame]) next() (Frame, bool) {
	for {
		line, err := c.stdout.Next()
		if err != nil {
			var none Frame
			return none, false
		}
		if f, ok := c.parse(line); ok {
			return f, true
		}
		c.log.Debug("skipped a line that is not a frame", "line", agent.Detail(string(line)))
	}
}

// perform carries out what the translator has decided.
func (c *conn[Frame]) perform() {
	do := c.translator.Take()
	for _, line := range do.Lines {
		c.send(line)
	}
	for _, event := range do.Events {
		c.emit(event)
	}
	// The timer starts after the events, or a slow reader would use it up.
	if do.TimerChanged {
		c.timer = nil
		if do.Timer > 0 {
			c.timer = time.After(do.Timer)
		}
	}
}

// emit brings the gate's answers back to the translator's goroutine.
func (c *conn[Frame]) emit(event agent.Event) {
	if asks, ok := event.(agent.ToolAsks); ok {
		answer := asks.Answer
		asks.Answer = func(decision agent.Decision) { c.post(func() { answer(decision) }) }
		event = asks
	}
	c.outbox.Emit(event)
}

func (c *conn[Frame]) send(line Line) {
	failed := line.Failed
	if failed == nil {
		c.stdin.Send(line.Value, nil)
		return
	}
	c.writing.Add(1)
	c.stdin.Send(line.Value, func(_ int, err error) {
		defer c.writing.Done()
		if err != nil {
			c.post(func() { failed(err) })
			c.process.End()
		}
	})
}

func (c *conn[Frame]) finish() {
	c.process.End() // An agent that only closed its output is of no more use.
	exit := c.process.Wait()
	c.release()
	c.stdin.Close()
	// A prompt that is known not to have gone out must not pass for unknown.
	c.runPosted()
	c.perform()
	c.writing.Wait()
	c.runPosted()
	c.translator.Exited(exit.String())
	c.perform()
	c.outbox.Finish(agent.Exited{Detail: exit.String()})
}
