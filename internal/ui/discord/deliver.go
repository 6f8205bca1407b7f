package discord

import (
	"context"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/store"
)

// A lane is the state of a place whose next post has been tried, or may have been.
type lane struct {
	pause time.Duration
	due   time.Time
}

// deliver makes the posts that are owed. A place that fails holds up only itself.
func (b *bridge) deliver(ctx context.Context) error {
	lanes, err := b.doubtfulLanes(ctx)
	for err == nil {
		var next time.Time
		if next, err = b.deliverDue(ctx, lanes); err != nil {
			break
		}
		var wake <-chan time.Time
		if !next.IsZero() {
			wake = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return nil
		case <-wake:
		case <-b.owed:
		case <-b.online:
			for _, l := range lanes {
				l.due = time.Time{}
			}
		}
	}
	return err
}

// deliverDue tries each place's next post, and returns when to come back.
func (b *bridge) deliverDue(ctx context.Context, lanes map[chat.ID]*lane) (next time.Time, err error) {
	posts, err := b.Store.NextChatPosts(ctx)
	for _, p := range posts {
		l, troubled := lanes[p.Place.ID]
		if !troubled || !l.due.After(time.Now()) {
			failure, err := b.settle(ctx, p, troubled)
			if err != nil || ctx.Err() != nil {
				return next, err
			}
			if failure == nil {
				delete(lanes, p.Place.ID)
				b.owed.Notify() // The place may be owed more.
				continue
			}
			if !troubled {
				l = &lane{}
				lanes[p.Place.ID] = l
			}
			l.pause = longer(l.pause)
			l.due = time.Now().Add(max(l.pause, retryAfter(failure)))
		}
		if next.IsZero() || l.due.Before(next) {
			next = l.due
		}
	}
	return next, err
}

// doubtfulLanes has one for each post that an earlier bridge may have been making.
func (b *bridge) doubtfulLanes(ctx context.Context) (map[chat.ID]*lane, error) {
	posts, err := b.Store.NextChatPosts(ctx)
	lanes := map[chat.ID]*lane{}
	for _, p := range posts {
		lanes[p.Place.ID] = &lane{}
	}
	return lanes, err
}

// settle tries a post, and takes it off the books unless it returns a failure. err is the store's.
func (b *bridge) settle(ctx context.Context, p store.OwedPost, doubtful bool) (failure, err error) {
	if p.Kind == chat.PostSay && p.Approval != "" {
		b.asking.Lock()
		defer b.asking.Unlock()
	}
	change, topic := store.ChatChange{Paid: p.Seq}, "post "+p.Place.ID.String()
	made, failure := b.perform(ctx, p.Post, doubtful)
	r, final := refused(failure)
	_, _, configured := b.Channel(p.Place.Channel())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case failure == nil && p.Kind == chat.PostSay:
		change.Places = []store.ChatPlace{{Place: p.Place, Posted: made}}
		if p.Approval != "" {
			change.Asks = []store.ChatAsk{{Approval: p.Approval, Place: p.Place, Post: made}}
		}
	case failure == nil:
		if p.Kind == chat.PostOpen {
			b.warnings.clear("open " + p.Place.Parent.String())
		}
	case !final:
		b.warnings.raise(topic, "The bot cannot post in %s (%s); drover keeps trying.", b.describe(p.Place), b.masked(failure.Error()))
		return failure, nil
	case p.Kind == chat.PostOpen && r.status == http.StatusForbidden:
		b.warnings.raise("open "+p.Place.Parent.String(),
			"The bot cannot start threads in %s (%v), so sessions there end after one answer; let it Create Public Threads.", b.describe(p.Place), r)
	case p.Kind == chat.PostSay && p.Place.Parent != 0 && r.barsThread():
		p.Place, p.About = chat.Place{ID: p.Place.Parent}, p.Place.ID
		change.Posts = []chat.Post{p.Post}
	case p.Kind == chat.PostSay && configured && r.status != http.StatusBadRequest:
		b.warnings.raise(topic, "The bot cannot post in %s (%v); check its id, and let the bot Send Messages there and in threads. drover keeps what it owes.",
			b.describe(p.Place), r)
		return failure, nil
	case p.Kind == chat.PostSay && p.Text != blocked:
		// A server's own filter may refuse a text, and its reader should know.
		change.Posts = chat.Say(p.Place, p.About, blocked, "")
		fallthrough
	default:
		b.Log.Warn("discord: a post was refused", "kind", p.Kind, "place", p.Place.ID, "error", r)
	}
	b.warnings.clear(topic)
	return nil, b.commit(ctx, change)
}

const blocked = "Discord refused one of drover's messages here. `drover status` on the machine leads to what it said."

// barsThread reports whether a thread was deleted, locked or never started.
func (r *refusal) barsThread() bool {
	switch r.code {
	case discordgo.ErrCodeUnknownChannel, discordgo.ErrCodePerformedOperationOnArchivedThread, discordgo.ErrCodeThreadIsLocked:
		return true
	}
	return false
}
