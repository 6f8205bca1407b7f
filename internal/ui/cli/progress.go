package cli

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/sleep"
)

const (
	redrawEvery = 250 * time.Millisecond
	// What a message is stuck behind may be in another session, whose events we
	// do not see. So a message that is not running is asked about this often.
	askEvery = time.Second
)

// A progress shows one message on its way.
type progress struct {
	screen  *screen
	message drover.Message

	mu      sync.Mutex
	wait    *drover.Wait
	running bool
	// heard counts events, so that an answer from before one can be set aside.
	heard int
	usage drover.Usage
	payer string
	// told is the last wait that got a line of its own.
	told string
	// said is the agent's text since its last tool call.
	said strings.Builder
}

func newProgress(s *screen, message drover.Message) *progress {
	p := &progress{screen: s, message: message}
	p.setWait(message.Wait)
	return p
}

// follow shows the message's events until its outcome, and returns the last
// text that it showed. If anything goes wrong it just returns: it only shows,
// and its caller learns the truth by waiting.
func (p *progress) follow(ctx context.Context, client *drover.Client) string {
	defer p.keepFresh(ctx, client)()
	for event, err := range client.Events(ctx, drover.EventQuery{Message: p.message.ID, Follow: true}) {
		if err != nil || event.Type == drover.EventOutcome && event.Attempt == "" {
			break
		}
		p.show(event)
	}
	return p.said.String()
}

// keepFresh runs the countdown and tells of waits until stop is called.
func (p *progress) keepFresh(ctx context.Context, client *drover.Client) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { every(ctx, redrawEvery, p.redraw) })
	tasks.Go(func() { every(ctx, askEvery, func() { p.ask(ctx, client) }) })
	return func() {
		cancel()
		tasks.Wait()
		p.screen.finish()
	}
}

func every(ctx context.Context, interval time.Duration, do func()) {
	for sleep.For(ctx, interval) == nil {
		do()
	}
}

func (p *progress) ask(ctx context.Context, client *drover.Client) {
	p.mu.Lock()
	running, heard := p.running, p.heard
	p.mu.Unlock()
	if running {
		return
	}
	message, err := client.Message(ctx, p.message.ID)
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil && heard == p.heard {
		p.usage = message.Usage
		p.setWait(message.Wait)
	}
}

func (p *progress) setWait(wait *drover.Wait) {
	if p.wait = wait; wait != nil && waitKey(*wait) != p.told && wait.Cause != drover.WaitCheck {
		p.told = waitKey(*wait)
		p.screen.line(p.screen.paint(warning, "! ") + describeWait(p.screen.stream, *wait, time.Now()))
	}
}

func waitKey(wait drover.Wait) string {
	return fmt.Sprint(wait.Cause, wait.Label, wait.Count, wait.Approval)
}

func (p *progress) show(event drover.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard++
	switch event.Type {
	case drover.EventText:
		p.said.WriteString(event.Text)
		p.screen.text(event.Text)
	case drover.EventToolCall:
		p.said.Reset()
	case drover.EventUsage:
		p.usage = *event.Usage
	case drover.EventHandover:
		p.wait, p.running = nil, true
		if event.Text != p.payer && event.Text != "" {
			p.payer = event.Text
			p.screen.note("paid by " + event.Text)
		}
	case drover.EventWaiting:
		p.wait, p.running, p.told = event.Wait, false, waitKey(*event.Wait)
	case drover.EventCheck:
		// A fix may have to wait for a slot, which only a look at the message shows.
		p.running = event.Check == nil
		if p.running {
			p.wait = nil
		}
	case drover.EventApproval:
		// With several asks open, the next look at the message finds the others.
		if p.wait, p.running = event.Wait, false; event.Wait != nil {
			p.told = waitKey(*event.Wait)
		}
	case drover.EventToolResult:
		p.running = p.wait == nil
	default:
	}
	if line := describeProgress(p.screen.stream, event); line != "" {
		p.screen.line(line)
	}
}

func (p *progress) redraw() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if p.wait != nil {
		// The countdown comes first, since a narrow terminal cuts the end off.
		status := "waiting"
		if p.wait.Until != nil && p.wait.Until.After(now) {
			status += " " + words.Span(p.wait.Until.Sub(now))
		}
		p.screen.setStatus(p.screen.paint(warning, status) + p.screen.paint(quiet, separator+p.wait.Label))
		return
	}
	facts := append([]string{"", words.Span(now.Sub(p.message.CreatedAt))}, words.Usage(p.usage)...)
	p.screen.setStatus(p.screen.paint(active, "working") + p.screen.paint(quiet, strings.Join(facts, separator)))
}
