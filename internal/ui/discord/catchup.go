package discord

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/drover-sh/drover/internal/notify/chat"
)

// catchUp hears what was written while there was no gateway session. It comes
// before any newer message, which would move a place's mark past the gap.
func (b *bridge) catchUp(ctx context.Context, self chat.ID) error {
	since, err := b.Store.ChatChannels(ctx)
	if err != nil {
		return err
	}
	b.bot, b.early = chat.Bot{User: self}, map[chat.ID]bool{}
	places, err := b.survey(ctx)
	if err != nil {
		return err
	}
	for _, c := range places {
		b.parents[c.ID] = c.place().Parent
		if err := b.reread(ctx, c, since[c.place().Channel()]); b.unlessRefused(c.place(), err) != nil {
			return err
		}
	}
	return nil
}

// survey lists the configured channels and then their open threads, and learns the bot's roles.
func (b *bridge) survey(ctx context.Context) ([]channel, error) {
	var places []channel
	guilds := map[chat.ID]chat.Place{}
	for _, name := range slices.Sorted(maps.Keys(b.Channels)) {
		var c channel
		place := chat.Place{ID: b.Channels[name].ID}
		b.warnings.clear("read " + place.ID.String())
		err := b.api.call(ctx, get(discordgo.EndpointChannel(place.ID.String())), nil, &c)
		switch {
		case b.unlessRefused(place, err) != nil:
			return nil, err
		case err != nil:
		case c.place().Parent != 0:
			b.warnings.raise("read "+place.ID.String(), "%s is a thread; give the id of the channel that it is in.", b.describe(place))
		default:
			places, guilds[c.Guild] = append(places, c), place
		}
	}
	for guild, place := range guilds {
		var roles []role
		var open struct{ Threads []channel }
		err := b.api.call(ctx, get(discordgo.EndpointGuildRoles(guild.String())), nil, &roles)
		if err == nil {
			err = b.api.call(ctx, get(discordgo.EndpointGuildActiveThreads(guild.String())), nil, &open)
		}
		if b.unlessRefused(place, err) != nil {
			return nil, err
		}
		for _, r := range roles {
			if r.Tags.Bot == b.bot.User {
				b.bot.Roles = append(b.bot.Roles, r.ID)
			}
		}
		for _, thread := range open.Threads {
			if _, _, ours := b.Channel(thread.Parent); ours {
				places = append(places, thread)
			}
		}
	}
	return places, nil
}

func (b *bridge) reread(ctx context.Context, c channel, since chat.ID) error {
	known, err := b.Store.ChatPlace(ctx, c.ID)
	after := max(known.Heard, since)
	// A forum has only threads.
	if err != nil || c.LastMessage <= after || c.Type == discordgo.ChannelTypeGuildForum {
		return err
	}
	for m, err := range b.api.history(ctx, c.ID, after) {
		if err == nil && m.Author.ID != b.bot.User {
			err = b.hear(ctx, m)
		}
		if err != nil {
			return err
		}
		if m.Author.ID != b.bot.User && time.Since(m.ID.Time()) < clockSlack {
			b.early[m.ID] = true
		}
	}
	return nil
}

// unlessRefused turns a refusal to read into a warning, so that one bad channel
// does not keep the others waiting.
func (b *bridge) unlessRefused(place chat.Place, err error) error {
	if _, ok := refused(err); !ok {
		return err
	}
	b.warnings.raise("read "+place.Channel().String(),
		"The bot cannot read %s (%v); check its id, and let the bot View Channel and Read Message History there.", b.describe(place), err)
	return nil
}
