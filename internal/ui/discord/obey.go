package discord

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/text"
)

const (
	threadNameLength = 50
	asksSearched     = 100
)

// obey does what a message says. A [*drover.Problem] is the answer to it.
func (b *bridge) obey(ctx context.Context, h heard) error {
	switch h.command.Verb {
	case chat.Help:
		return b.reply(ctx, h, chat.HelpText)
	case chat.Status:
		return b.status(ctx, h)
	case chat.Stop, chat.Resume:
		return b.steer(ctx, h)
	default:
	}
	b.asking.Lock()
	shown, err := b.Store.ChatAsksBefore(ctx, h.place.ID, h.ID, asksSearched)
	b.asking.Unlock()
	if err != nil {
		return err
	}
	if h.command.Verb == chat.Prompt {
		if !chat.Answers(shown, h.RepliesTo.ID, h.place.Session != "") {
			return b.send(ctx, h)
		}
		h.command.Verb = chat.Answer
	}
	ruling, err := h.command.Rule(shown, h.RepliesTo.ID)
	if err != nil {
		return problem.Invalid(err)
	}
	aside := ""
	if len(h.Attachments) > 0 {
		aside = "An answer takes no files, so the agent got only your words. Send the files in a message of their own."
	}
	return b.order(ctx, order{Verb: chat.Answer, Ruling: ruling, Receipt: h.receipt(aside)})
}

// send needs no thread to exist yet, since one gets the id of the message that
// starts it. All that follows from the disposition is told from the journal.
func (b *bridge) send(ctx context.Context, h heard) error {
	switch {
	case h.command.Rest == "" && len(h.Attachments) == 0:
		return b.reply(ctx, h, chat.HelpText)
	case h.channel.Dir == "":
		return b.reply(ctx, h, "This channel only takes reports. Its owner can give it a `dir` in the config, for tasks.")
	}
	request := drover.Request{
		ID: h.ID.Message(), Session: h.place.Session, Prompt: h.command.Rest, IfBusy: drover.IfBusyFollowUp,
		Model: h.channel.Model, Policy: h.channel.Policy, Verify: h.channel.Verify,
	}
	// A session keeps its agent and folder, whatever the config says by now.
	if stored, err := b.Store.Session(ctx, request.Session); errors.Is(err, store.ErrNotFound) {
		request.Agent, request.Dir, request.Worktree = h.channel.Agent, h.channel.Dir, h.channel.Worktree
	} else if err != nil {
		return err
	} else if request.Model != "" && stored.Agent != b.agentOfModel(ctx, h) {
		request.Model = "" // One agent's model means nothing to another.
	}
	if request.Attachments = b.api.download(ctx, h.Attachments); ctx.Err() != nil {
		return ctx.Err()
	}
	change, thread := h.receipt(""), h.place
	if thread.Parent == 0 {
		thread = store.ChatPlace{Place: chat.Place{ID: h.ID, Parent: h.place.ID}}
		change.Posts = []chat.Post{{Kind: chat.PostOpen, Place: thread.Place, Text: text.Line(request.Prompt, threadNameLength)}}
	}
	change.Places = append(change.Places, thread)
	return b.order(ctx, order{Verb: chat.Prompt, Request: request, Receipt: stamped(change)})
}

// agentOfModel is the channel's agent, or else the one that began the thread.
func (b *bridge) agentOfModel(ctx context.Context, h heard) string {
	first, _ := b.Engine.Message(ctx, string(h.place.ID.Message())) // Without it, the session keeps its model.
	return cmp.Or(h.channel.Agent, first.Agent)
}

func (b *bridge) steer(ctx context.Context, h heard) error {
	s, err := b.sessionMeant(ctx, h)
	if err != nil {
		return err
	}
	name := "**" + chat.Plain(s.Name) + "**"
	if h.command.Verb == chat.Resume {
		if s.Wait == nil {
			return b.reply(ctx, h, name+" waits for nothing.")
		}
		return b.order(ctx, order{Verb: chat.Resume, Session: s.Name, Receipt: h.receipt("Resuming " + name + ".")})
	}
	if s.Queued == 0 && (s.Current == nil || !s.Current.Open()) {
		return b.reply(ctx, h, name+" has nothing to stop.")
	}
	return b.order(ctx, order{Verb: chat.Stop, Session: s.Name, Receipt: h.receipt("Stopping " + name + ".")})
}

func (b *bridge) status(ctx context.Context, h heard) error {
	if h.command.Rest != "" || h.place.Session != "" {
		s, err := b.sessionMeant(ctx, h)
		if err != nil {
			return err
		}
		return b.reply(ctx, h, b.standing(s, s.Name == h.place.Session))
	}
	status, err := b.Engine.Status(ctx, false, identity.Reach{All: true})
	if err != nil {
		return err
	}
	var lines []string
	for _, s := range status.Sessions {
		if within, err := b.reaches(ctx, h, s); err != nil {
			return err
		} else if within && s.State != drover.SessionIdle && s.State != drover.SessionClosed {
			lines = append(lines, b.standing(s, false))
		}
	}
	return b.reply(ctx, h, cmp.Or(strings.Join(lines, "\n"), "Nothing is running or waiting."))
}

func (b *bridge) standing(s drover.Session, here bool) string {
	if s.Current != nil {
		s.Current = new(b.Engine.Masked(*s.Current))
	}
	return b.masked(chat.Standing(s, here))
}

// sessionMeant returns the session that a command names, or else its thread's.
func (b *bridge) sessionMeant(ctx context.Context, h heard) (drover.Session, error) {
	s, err := b.Engine.Session(ctx, cmp.Or(h.command.Rest, h.place.Session))
	within := false
	if err == nil {
		within, err = b.reaches(ctx, h, s)
	}
	if err == nil && !within || problem.Is(err, drover.ProblemNotFound) {
		return s, problem.New(drover.ProblemNotFound,
			"Write `!%s` alone in a session's thread, or with the name of a session that `!status` lists in the channel.", h.command.Verb)
	}
	return s, err
}

// reaches reports whether a channel's readers may learn of a session.
func (b *bridge) reaches(ctx context.Context, h heard, s drover.Session) (bool, error) {
	if h.channel.Approvals || s.Current != nil && h.channel.Reports(s.Current.Schedule) {
		return true, nil
	}
	thread, err := b.Store.ChatThread(ctx, s.Name)
	return thread.Parent == h.channel.ID, err
}
