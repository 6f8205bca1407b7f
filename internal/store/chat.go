package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/chat"
)

// A ChatChange is one step of the chat bridge. Any field may be empty.
type ChatChange struct {
	// Receipt is the message that this acts on.
	Receipt chat.ID
	// Places are merged with the stored ones: each keeps its session, and the higher Heard and Posted.
	Places []ChatPlace
	// Paid is the Seq of a post to remove from the queue.
	Paid  int64
	Posts []chat.Post
	Asks  []ChatAsk
	// Told is the last event whose posts have been queued or sent.
	Told drover.Cursor
	// Watch adds channels, with the first id that counts in each. Unwatch removes some.
	Watch   map[chat.ID]chat.ID
	Unwatch []chat.ID
}

// Naming returns the change with its last place tied to a session. Any thread that it opens without a
// name gets the session's.
func (c ChatChange) Naming(session string) ChatChange {
	c.Places, c.Posts = slices.Clone(c.Places), slices.Clone(c.Posts)
	c.Places[len(c.Places)-1].Session = session
	for i, post := range c.Posts {
		if post.Kind == chat.PostOpen {
			c.Posts[i].Text = cmp.Or(post.Text, session)
		}
	}
	return c
}

// A ChatPlace is what the bridge remembers of a channel or a thread.
type ChatPlace struct {
	chat.Place
	// Session names the session that a thread belongs to.
	Session string
	// Heard is the last message that was dealt with, and Posted the bridge's own last.
	Heard, Posted chat.ID
}

// A ChatAsk says where an approval is shown. Post is 0 until it has been posted.
type ChatAsk struct {
	Approval drover.ApprovalID
	Place    chat.Place
	Post     chat.ID
}

// CommitChat is [Store.Commit] for a change that no session's step goes with.
func (s *Store) CommitChat(ctx context.Context, change ChatChange) error {
	return s.Commit(ctx, &Changes{Chat: []ChatChange{change}})
}

func writeChat(ctx context.Context, tx *sql.Tx, changes *Changes) (err error) {
	exec := func(query string, args ...any) {
		if err == nil {
			_, err = tx.ExecContext(ctx, query, args...)
		}
	}
	for _, change := range changes.Chat {
		if change.Receipt != 0 {
			exec(`INSERT INTO chat_receipts (message) VALUES ($1) ON CONFLICT DO NOTHING`, change.Receipt)
		}
		for _, place := range change.Places {
			exec(`INSERT INTO chat_places (id, parent, session, heard, posted) VALUES ($1, $2, $3, $4, $5)
				ON CONFLICT (id) DO UPDATE SET
					session = CASE WHEN chat_places.session = '' THEN excluded.session ELSE chat_places.session END,
					heard = CASE WHEN excluded.heard > chat_places.heard THEN excluded.heard ELSE chat_places.heard END,
					posted = CASE WHEN excluded.posted > chat_places.posted THEN excluded.posted ELSE chat_places.posted END`,
				place.ID, place.Parent, place.Session, place.Heard, place.Posted)
		}
		for _, post := range change.Posts {
			exec(`INSERT INTO chat_posts (seq, place, record) VALUES ((SELECT coalesce(max(seq), 0) + 1 FROM chat_posts), $1, $2)`,
				post.Place.ID, jsonOf(&post))
		}
		if change.Paid != 0 {
			exec(`DELETE FROM chat_posts WHERE seq = $1`, change.Paid)
		}
		for _, ask := range change.Asks {
			exec(`INSERT INTO chat_asks (approval, place, post) VALUES ($1, $2, $3)
				ON CONFLICT (approval, place) DO UPDATE SET post = excluded.post`, string(ask.Approval), ask.Place.ID, ask.Post)
		}
		if change.Told != "" {
			exec(`INSERT INTO settings (name, record) VALUES ('chat', $1)
				ON CONFLICT (name) DO UPDATE SET record = excluded.record`, jsonOf(&change.Told))
		}
		for channel, since := range change.Watch {
			exec(`INSERT INTO chat_channels (id, since) VALUES ($1, $2) ON CONFLICT DO NOTHING`, channel, since)
		}
		for _, channel := range change.Unwatch {
			exec(`DELETE FROM chat_channels WHERE id = $1`, channel)
		}
	}
	return err
}
