package discord

import (
	"context"
	"errors"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/store"
)

// staleAfter is how late a message may be heard, and still be what its author wants.
const staleAfter = 24 * time.Hour

// listen deals with messages one at a time, and so in the order of their writing.
func (b *bridge) listen(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-b.inbox:
			persist(ctx, b.Log, func() error { return b.take(ctx, next) })
		}
	}
}

func (b *bridge) take(ctx context.Context, next arrival) (err error) {
	if next.loggedInAs != 0 {
		err = b.catchUp(ctx, next.loggedInAs)
	} else if !b.early[next.message.ID] {
		err = b.hear(ctx, next.message)
	}
	if err != nil && ctx.Err() == nil {
		b.warnings.raise("listen", "Messages from Discord have to wait (%v); drover keeps trying.", err)
	} else {
		b.warnings.clear("listen")
	}
	return err
}

// A heard message is one that admission has let through.
type heard struct {
	message
	place   store.ChatPlace
	channel config.Channel
	command chat.Command
}

// hear returns an error only if it did nothing, and should be called again.
func (b *bridge) hear(ctx context.Context, m message) error {
	if done, err := b.Store.ChatReceipt(ctx, m.ID); done || err != nil {
		return err
	}
	place, err := b.locate(ctx, m.Channel)
	if err != nil {
		return err
	}
	_, channel, configured := b.Channel(place.Channel())
	listening := chat.Deaf
	if configured && (place.Session != "" || channel.AllMessages) {
		listening = chat.Always
	} else if configured {
		listening = chat.WhenCalled
	}
	text, notForUs := b.bot.Address(m.written(), listening)
	place.Heard = m.ID

	ctx = as(ctx, m.Author.ID)
	disposition := b.screen(m.ID, m.Author.ID, notForUs)
	if disposition == drover.DispositionBlocked {
		b.noteStranger(ctx, m.Author.ID)
	}
	switch {
	case disposition.Admitted():
	case configured && !m.written().Automatic:
		// Under another config, catching up must not take it for a task.
		return b.commit(ctx, store.ChatChange{Places: []store.ChatPlace{place}})
	default:
		return nil
	}

	b.warnings.clear("read " + channel.ID.String())
	h := heard{message: m, place: place, channel: channel, command: chat.Parse(b.masked(text))}
	if time.Since(m.ID.Time()) > staleAfter {
		return b.reply(ctx, h, "drover was away for over a day after you wrote this, so it did not run. Send it again if you still want it.")
	}
	err = b.obey(ctx, h)
	b.owed.Notify()
	problem, ok := errors.AsType[*drover.Problem](err)
	if !ok || problem.Code == drover.ProblemShuttingDown || problem.Code == drover.ProblemStoreUnavailable {
		return err
	}
	return b.reply(ctx, h, chat.Plain(b.masked(problem.Detail)))
}

// as makes a user the actor. The config's list is all the proof that it takes.
func as(ctx context.Context, user chat.ID) context.Context {
	return identity.With(ctx, identity.Principal{Actor: user.Actor()})
}

// locate finds out whether a place is a thread, and whether that is a session.
func (b *bridge) locate(ctx context.Context, id chat.ID) (store.ChatPlace, error) {
	if known, err := b.Store.ChatPlace(ctx, id); known.ID != 0 || err != nil {
		return known, err
	}
	parent, known := b.parents[id]
	if _, _, configured := b.Channel(id); !known && !configured {
		var c channel
		err := b.api.call(ctx, get(discordgo.EndpointChannel(id.String())), nil, &c)
		if _, hidden := refused(err); err != nil && !hidden {
			return store.ChatPlace{}, err
		}
		parent = c.place().Parent
		b.parents[id] = parent
	}
	return store.ChatPlace{Place: chat.Place{ID: id, Parent: parent}}, nil
}

// receipt notes that a message is dealt with, and owes it an answer unless that is empty.
func (h heard) receipt(answer string) store.ChatChange {
	return stamped(store.ChatChange{
		Receipt: h.ID, Places: []store.ChatPlace{h.place}, Posts: chat.Say(h.place.Place, h.ID, answer, "drover status"),
	})
}

func (b *bridge) reply(ctx context.Context, h heard, answer string) error {
	return b.commit(ctx, h.receipt(answer))
}
