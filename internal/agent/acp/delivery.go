package acp

import (
	"slices"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// commandsPatience is how long a new agent gets to list its slash commands,
// which it does only after it has opened the session.
const commandsPatience = 2 * time.Second

// watchPatience is how long a second channel gets to catch up with a turn's end.
// A prompt that the agent turns down leaves no end there.
const watchPatience = 3 * time.Second

// A delivery is one call of Deliver.
type delivery struct {
	prompt      agent.Prompt
	interrupted chan struct{}
	// void is closed when the agent has been told to cancel, or the turn is over.
	// Permission requests wait for it, so that the agent does not take their
	// "cancelled" for a denial and work on.
	void      chan struct{}
	closeVoid func()
}

func newDelivery(prompt agent.Prompt) *delivery {
	void := make(chan struct{})
	return &delivery{
		prompt:      prompt,
		interrupted: make(chan struct{}),
		void:        void,
		closeVoid:   sync.OnceFunc(func() { close(void) }),
	}
}

func (c *conn) deliver(d *delivery) {
	defer d.closeVoid()
	prompt := d.prompt
	if c.sealed {
		prompt.Text = asProse(prompt.Text)
	}
	blocks, err := promptBlocks(prompt, c.accepts)
	if err != nil {
		c.abandon(drover.RejectedAttachmentInvalid, err.Error())
		return
	}
	// ACP has no system prompt. The marker stays last, and a command takes neither.
	if c.briefing != "" && !isSlashCommand(prompt.Text) {
		blocks, c.briefing = slices.Insert(blocks, len(blocks)-1, sdk.TextBlock(c.briefing)), ""
	}
	if d.prompt.CompactFirst {
		c.compact(d)
		if isClosed(d.interrupted) {
			c.abandon(drover.RejectedCancelled, "interrupted while the agent compacted its context")
			return
		}
	}
	if isClosed(c.link.closed()) {
		c.abandon(drover.RejectedProviderExited, c.process.Wait().String())
		return
	}

	c.mu.Lock()
	c.translator.begin(isSlashCommand(prompt.Text))
	if isClosed(d.interrupted) {
		c.translator.interrupt()
	}
	c.mu.Unlock()

	if err := c.prompt(d, blocks, (*translator).end); err != nil {
		c.abandon(drover.RejectedWriteFailed, err.Error())
	}
}

func (c *conn) abandon(kind drover.RejectionKind, detail string) {
	c.translate(func(t *translator) []agent.Event { return t.abandon(kind, detail) })
}

// compact runs outside any turn, so its output is dropped. If it fails, the
// prompt that follows meets the same fault and reports it.
func (c *conn) compact(d *delivery) {
	select {
	case <-c.commandsListed:
	case <-time.After(commandsPatience):
	case <-d.interrupted:
	case <-c.link.closed():
	}
	c.mu.Lock()
	command := c.translator.compactCommand
	c.mu.Unlock()
	if command != "" && !isClosed(d.interrupted) {
		_ = c.prompt(d, []sdk.ContentBlock{sdk.TextBlock(command)}, (*translator).compacted)
	}
}

func (c *conn) awaitWatch() {
	c.mu.Lock()
	turn := c.translator.turn
	c.mu.Unlock()
	if turn != nil && turn.watchedToEnd != nil {
		select {
		case <-turn.watchedToEnd:
		case <-time.After(watchPatience):
		}
	}
}

// prompt sees one session/prompt through. It fails only if it cannot write it.
func (c *conn) prompt(d *delivery, blocks []sdk.ContentBlock, settle func(*translator, reply) []agent.Event) error {
	id := sdk.SessionId(c.greeting.Conversation)
	done, err := c.link.begin(sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: id, Prompt: blocks}, func(r reply) {
		c.awaitWatch()
		c.translate(func(t *translator) []agent.Event { return settle(t, r) })
	})
	if err != nil {
		c.process.End()
		return err
	}
	select {
	case <-done:
	case <-d.interrupted:
		c.stop(d, id)
		<-done
	}
	return nil
}

// stop has the agent give up its prompt, without another model call.
func (c *conn) stop(d *delivery, id sdk.SessionId) {
	way := byCancel
	c.mu.Lock()
	if turn := c.translator.turn; turn != nil {
		way = turn.dialect.stopWay(turn)
		turn.unfit = turn.unfit || way == byExit
	}
	c.mu.Unlock()
	if way == byExit {
		c.process.End()
		c.translate(func(t *translator) []agent.Event { return t.end(reply{}) })
		return
	}
	if c.link.notify(sdk.AgentMethodSessionCancel, sdk.CancelNotification{SessionId: id}) != nil {
		c.process.End()
	}
	if way == byCancel {
		d.closeVoid()
	}
}
