package store

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/chat"
)

// ChatChannels reads the watched channels, with the first id that counts in each.
func (s *Store) ChatChannels(ctx context.Context) (map[chat.ID]chat.ID, error) {
	type row struct{ id, since chat.ID }
	rows, err := collect(ctx, s.readers, func(r *row) []any { return []any{&r.id, &r.since} }, `SELECT id, since FROM chat_channels`)
	channels := make(map[chat.ID]chat.ID, len(rows))
	for _, r := range rows {
		channels[r.id] = r.since
	}
	return channels, err
}

// ChatTold reads [ChatChange.Told]. Before there is one, it is the journal's end.
func (s *Store) ChatTold(ctx context.Context) (drover.Cursor, error) {
	told, err := first(collect(ctx, s.readers, wholeRecord[drover.Cursor], `SELECT record FROM settings WHERE name = 'chat'`))
	if !errors.Is(err, ErrNotFound) {
		return told, err
	}
	settled, err := s.settledEvent(ctx, s.readers)
	if err != nil {
		return "", err
	}
	return first(collect(ctx, s.readers, oneColumn[drover.Cursor], `SELECT CAST(coalesce(max(seq), 0) AS TEXT) FROM events WHERE seq <= $1`, settled))
}

// ChatReceipt reports whether a message has been acted on.
func (s *Store) ChatReceipt(ctx context.Context, message chat.ID) (bool, error) {
	found, err := collect(ctx, s.readers, oneColumn[chat.ID], `SELECT message FROM chat_receipts WHERE message = $1`, message)
	return len(found) > 0, err
}

// ChatPlace reads a place. One that is not known has no ID.
func (s *Store) ChatPlace(ctx context.Context, id chat.ID) (ChatPlace, error) {
	return s.chatPlace(ctx, `id = $1`, id)
}

// ChatThread reads a session's thread. If there is none, the result has no ID.
func (s *Store) ChatThread(ctx context.Context, session string) (ChatPlace, error) {
	return s.chatPlace(ctx, `session = $1 AND session <> ''`, session)
}

func (s *Store) chatPlace(ctx context.Context, condition string, arg any) (ChatPlace, error) {
	places, err := collect(ctx, s.readers, func(p *ChatPlace) []any { return []any{&p.ID, &p.Parent, &p.Session, &p.Heard, &p.Posted} },
		`SELECT id, parent, session, heard, posted FROM chat_places WHERE `+condition, arg)
	if len(places) == 0 {
		return ChatPlace{}, err
	}
	return places[0], err
}

// An OwedPost is a post that waits to be sent, with its number in the queue.
type OwedPost struct {
	Seq int64
	chat.Post
}

// NextChatPosts reads the first waiting post of each place, oldest first.
func (s *Store) NextChatPosts(ctx context.Context) ([]OwedPost, error) {
	return collect(ctx, s.readers, func(p *OwedPost) []any { return []any{&p.Seq, jsonOf(&p.Post)} },
		`SELECT seq, record FROM chat_posts WHERE seq IN (SELECT min(seq) FROM chat_posts GROUP BY place) ORDER BY seq`)
}

// ChatAsks reads where an approval is shown, or is about to be.
func (s *Store) ChatAsks(ctx context.Context, approval drover.ApprovalID) ([]ChatAsk, error) {
	return collect(ctx, s.readers, func(a *ChatAsk) []any { return []any{&a.Approval, &a.Place.ID, &a.Place.Parent, &a.Post} },
		`SELECT approval, place, coalesce(parent, 0), post FROM chat_asks LEFT JOIN chat_places ON id = place
		WHERE approval = $1 ORDER BY place`, string(approval))
}

// ChatAsksBefore reads the approvals that a place showed before one of its
// messages was written: those that wait, and the latest of the rest.
func (s *Store) ChatAsksBefore(ctx context.Context, place, message chat.ID, limit int) ([]chat.Ask, error) {
	return collect(ctx, s.readers, func(a *chat.Ask) []any { return []any{jsonOf(&a.Approval), &a.Post} },
		`SELECT record, post FROM chat_asks JOIN approvals ON id = approval
		WHERE place = $1 AND post > 0 AND post < $2 ORDER BY pending DESC, post DESC LIMIT $3 + 0`, place, message, limit)
}
