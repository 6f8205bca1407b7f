package discord

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/bwmarrin/discordgo"

	"github.com/drover-sh/drover/internal/notify/chat"
)

const (
	// typingLasts is how long Discord shows it, and so how long it is worth showing.
	typingLasts = 10 * time.Second
	// clockSlack is how far this machine's clock may be ahead of Discord's.
	clockSlack = 10 * time.Minute
	// openMinutes is the longest that a quiet thread stays open, and so is caught up on.
	openMinutes = 7 * 24 * 60
)

// perform makes a post, and returns its message if it has one. All kinds but
// that are safe to repeat.
func (b *bridge) perform(ctx context.Context, p chat.Post, doubtful bool) (chat.ID, error) {
	place := p.Place.ID.String()
	switch p.Kind {
	case chat.PostSay:
		return b.say(ctx, p, doubtful)
	case chat.PostReact:
		r := route{http.MethodPut, discordgo.EndpointMessageReaction(place, p.About.String(), p.Text, "@me"), place}
		return 0, b.api.call(ctx, r, nil, nil)
	case chat.PostType:
		if time.Since(p.OwedAt) < typingLasts {
			return 0, b.api.call(ctx, post(discordgo.EndpointChannelTyping(place)), nil, nil)
		}
	case chat.PostOpen:
		parent := p.Place.Parent.String()
		r := route{http.MethodPost, discordgo.EndpointChannelMessageThread(parent, place), "threads " + parent}
		err := b.api.call(ctx, r, discordgo.ThreadStart{Name: p.Text, AutoArchiveDuration: openMinutes}, nil)
		if r, ok := refused(err); !ok || r.code != discordgo.ErrCodeThreadAlreadyCreatedForThisMessage {
			return 0, err
		}
	case chat.PostRetire:
		return 0, b.retire(ctx, p)
	}
	return 0, nil
}

func (b *bridge) say(ctx context.Context, p chat.Post, doubtful bool) (chat.ID, error) {
	if doubtful {
		if made, err := b.findMade(ctx, p); made != 0 || err != nil {
			return made, err
		}
	}
	d := newDraft(p.Text)
	d.Nonce, d.EnforceNonce = p.Nonce, true
	if p.About != 0 {
		d.Reference = &discordgo.MessageReference{MessageID: p.About.String(), FailIfNotExists: new(false)}
	}
	if p.Approval != "" {
		d.Components = buttons(p)
	}
	var made message
	err := b.api.call(ctx, post(discordgo.EndpointChannelMessages(p.Place.ID.String())), d, &made)
	if r, ok := refused(err); ok && r.code == discordgo.ErrCodeCannotReplyWithoutPermissionToReadMessageHistory && p.About != 0 {
		p.About = 0
		return b.say(ctx, p, false)
	}
	return made.ID, err
}

// findMade looks for a post that an earlier try made, since Discord remembers a
// nonce only for minutes. A place's posts go one at a time, so an earlier one with
// the same words is never past the place's mark.
func (b *bridge) findMade(ctx context.Context, p chat.Post) (chat.ID, error) {
	place, err := b.Store.ChatPlace(ctx, p.Place.ID)
	if err != nil {
		return 0, err
	}
	var self user
	if err := b.api.call(ctx, get(discordgo.EndpointUser("@me")), nil, &self); err != nil {
		return 0, err
	}
	for m, err := range b.api.history(ctx, p.Place.ID, max(place.Posted, chat.IDAt(p.OwedAt.Add(-clockSlack)))) {
		if _, hidden := refused(err); err != nil && !hidden {
			return 0, err
		}
		if m.Author.ID == self.ID && !m.written().Notice && gist(m.Content) == gist(p.Text) {
			return m.ID, nil
		}
	}
	return 0, nil
}

// gist leaves out the characters that Discord may strip from a message.
func gist(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}

func (b *bridge) retire(ctx context.Context, p chat.Post) error {
	shown, err := b.Store.ChatAsks(ctx, p.Approval)
	for _, ask := range shown {
		if place := ask.Place.ID.String(); ask.Place.ID == p.Place.ID && ask.Post != 0 {
			r := route{http.MethodPatch, discordgo.EndpointChannelMessage(place, ask.Post.String()), place}
			return b.api.call(ctx, r, json.RawMessage(`{"components": [], "allowed_mentions": {"parse": []}}`), nil)
		}
	}
	return err
}
