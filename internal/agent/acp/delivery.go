package acp

import (
	"encoding/json"
	"slices"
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
	blocks      []sdk.ContentBlock
	isCommand   bool
	stage       stage
	interrupted bool
	// open are the ids of the permission requests that have no answer yet.
	open []*json.RawMessage
	// void is set when the agent has been told to cancel, or the turn is over. The open
	// requests wait for it, so that the agent does not take their "cancelled" for a denial and work on.
	void bool
	// reply waits here for a second channel to catch up, and afterReply has the frames that followed it.
	reply      *reply
	afterReply []frame
}

type stage int

const (
	awaitingCommands stage = iota
	compacting
	prompting
)

// Deliver implements [relay.Translator].
func (c *conn) Deliver(prompt agent.Prompt) {
	if c.sealed {
		prompt.Text = asProse(prompt.Text)
	}
	blocks, err := promptBlocks(prompt, c.accepts)
	if err != nil {
		c.abandon(drover.RejectedAttachmentInvalid, err.Error())
		return
	}
	// ACP has no system prompt. The marker stays last, and a command takes neither.
	isCommand := isSlashCommand(prompt.Text)
	if c.briefing != "" && !isCommand {
		blocks, c.briefing = slices.Insert(blocks, len(blocks)-1, sdk.TextBlock(c.briefing)), ""
	}
	c.delivery = &delivery{blocks: blocks, isCommand: isCommand}
	if !prompt.CompactFirst {
		c.beginTurn()
		return
	}
	c.SetTimer(commandsPatience)
	c.proceed()
}

// proceed ends a delivery's wait if what it waits for has come.
func (c *conn) proceed() {
	d, turn := c.delivery, c.translator.turn
	if d != nil && (d.stage == awaitingCommands && c.commandsListed || d.reply != nil && (turn == nil || !c.translator.watched || turn.watchedToEnd)) {
		c.Expire()
	}
}

// Expire implements [relay.Translator].
func (c *conn) Expire() {
	c.SetTimer(0)
	switch d := c.delivery; {
	case d == nil:
	case d.stage == awaitingCommands:
		c.compact()
	case d.reply != nil:
		c.finish()
		c.emit(c.translator.end(*d.reply))
		for _, f := range d.afterReply {
			c.Read(f)
		}
	}
}

// compact runs outside any turn, so its output is dropped. If it fails, the
// prompt that follows meets the same fault and reports it.
func (c *conn) compact() {
	command := c.translator.compactCommand
	if command == "" || c.delivery.interrupted {
		c.beginTurn()
		return
	}
	c.prompt(compacting, []sdk.ContentBlock{sdk.TextBlock(command)}, func(r reply) {
		c.emit(c.translator.compacted(r))
		c.beginTurn()
	})
}

func (c *conn) beginTurn() {
	d := c.delivery
	if d.interrupted {
		c.abandon(drover.RejectedCancelled, "interrupted while the agent compacted its context")
		return
	}
	c.translator.begin(d.isCommand)
	c.prompt(prompting, d.blocks, func(r reply) {
		d.reply = &r
		c.SetTimer(watchPatience)
	})
}

func (c *conn) prompt(stage stage, blocks []sdk.ContentBlock, onReply func(reply)) {
	d := c.delivery
	d.stage = stage
	c.call(sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: c.translator.session, Prompt: blocks}, onReply, func(err error) {
		if c.delivery == d {
			c.abandon(drover.RejectedWriteFailed, err.Error())
		}
	})
}

func (c *conn) abandon(kind drover.RejectionKind, detail string) {
	c.finish()
	c.emit(c.translator.abandon(kind, detail))
}

// finish ends the delivery, if there is one.
func (c *conn) finish() {
	if c.delivery != nil {
		c.voidRequests()
	}
	c.delivery, c.onReply = nil, nil
}

// Interrupt implements [relay.Translator].
func (c *conn) Interrupt() {
	c.translator.interrupt()
	c.cancel()
}

// cancel has the agent give up its prompt, without another model call.
func (c *conn) cancel() {
	d := c.delivery
	if d == nil || d.interrupted {
		return
	}
	if d.interrupted = true; d.stage == awaitingCommands {
		c.Expire()
		return
	}
	way := byCancel
	if turn := c.translator.turn; turn != nil {
		way = turn.dialect.stopWay(turn)
		turn.unfit = turn.unfit || way == byExit
	}
	if way == byExit {
		// Its open requests get no answer, on which it could work on.
		c.delivery, c.onReply = nil, nil
		c.process.End()
		c.emit(c.translator.end(reply{}))
		return
	}
	cancel := sdk.CancelNotification{SessionId: c.translator.session}
	// Tracking has the agent ended if the line cannot be written.
	c.SendTracked(outgoing{JSONRPC: jsonRPC, Method: sdk.AgentMethodSessionCancel, Params: cancel}, func(error) {})
	if way == byCancel {
		c.voidRequests()
	}
}

// Exited implements [relay.Translator].
func (c *conn) Exited(detail string) {
	switch d := c.delivery; {
	case d == nil:
	case d.reply != nil:
		c.Expire()
	case d.stage == prompting:
	case d.interrupted:
		c.beginTurn() // That reports the interrupt.
	default:
		c.abandon(drover.RejectedProviderExited, detail)
	}
}
