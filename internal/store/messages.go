package store

import (
	"context"
	"slices"
	"time"
	"unicode"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
)

// Message reads one message.
func (s *Store) Message(ctx context.Context, id drover.MessageID) (*session.Message, error) {
	return first(collect(ctx, s.readers, wholeRecord[*session.Message], `SELECT record FROM messages WHERE id = $1`, string(id)))
}

// MessageIDs returns the first few ids that start with prefix, in order.
func (s *Store) MessageIDs(ctx context.Context, prefix string, limit int) ([]string, error) {
	return s.idsFrom(ctx, "messages", prefix, limit)
}

// idsFrom lists the ids that start with prefix. If prefix is itself a pruned id, only an exact match counts.
func (s *Store) idsFrom(ctx context.Context, table, prefix string, limit int) ([]string, error) {
	// Unlike LIKE, a range uses the index and treats _ and letter case plainly.
	ids, err := collect(ctx, s.readers, oneColumn[string],
		`SELECT id FROM `+table+` WHERE id >= $1 AND id < $3 AND (id = $1 OR NOT EXISTS (SELECT 1 FROM pruned_ids WHERE pruned_ids.id = $1))
		ORDER BY id LIMIT $2 + 0`, prefix, limit, prefix+string(unicode.MaxRune))
	return ids, err
}

// RefusedSince reads the messages that were turned away since a time because of one that they came after, oldest first.
func (s *Store) RefusedSince(ctx context.Context, since time.Time) ([]*session.Message, error) {
	return collect(ctx, s.readers, wholeRecord[*session.Message], `SELECT record FROM messages
		WHERE reported_at >= $1 AND outcome = 'not_admitted' AND record LIKE $2 ORDER BY created_at, id`,
		since.UnixMicro(), `%"admissionReason":"`+string(drover.AdmissionAfterFailed)+`"%`)
}

// LatestMessages reads a session's newest messages, oldest first.
func (s *Store) LatestMessages(ctx context.Context, name string, limit int) ([]*session.Message, error) {
	messages, err := collect(ctx, s.readers, wholeRecord[*session.Message],
		`SELECT record FROM messages WHERE session = $1 ORDER BY created_at DESC, position DESC LIMIT $2 + 0`, name, limit)
	slices.Reverse(messages)
	return messages, err
}

// LastBranch reads a branch as the last of a session's messages to end left it, or the zero value if none has.
func (s *Store) LastBranch(ctx context.Context, name, branch string) (last drover.Branch, err error) {
	for limit := 16; ; limit *= 16 { // Many queued messages may be newer than it.
		messages, err := s.LatestMessages(ctx, name, limit)
		var ended time.Time
		for _, m := range messages {
			if m.Branch != nil && m.Branch.Name == branch && m.Branch.Head != "" && m.EndedAt != nil && !m.EndedAt.Before(ended) {
				last, ended = *m.Branch, *m.EndedAt
			}
		}
		if err != nil || last.Head != "" || len(messages) < limit {
			return last, err
		}
	}
}

// Digest reads the digest of a message's content.
func (s *Store) Digest(ctx context.Context, id drover.MessageID) (string, error) {
	return first(collect(ctx, s.readers, oneColumn[string], `SELECT digest FROM contents WHERE message = $1`, string(id)))
}

// Content reads a message's prompt and attachments.
func (s *Store) Content(ctx context.Context, id drover.MessageID) (Content, error) {
	content, err := first(collect(ctx, s.readers, func(c *Content) []any { return []any{&c.Digest, &c.Prompt} },
		`SELECT digest, prompt FROM contents WHERE message = $1`, string(id)))
	if err != nil {
		return Content{}, err
	}
	content.Attachments, err = collect(ctx, s.readers,
		func(a *admission.Attachment) []any { return []any{&a.Name, &a.MediaType, &a.Data} },
		`SELECT name, media_type, data FROM attachments WHERE message = $1 ORDER BY ordinal`, string(id))
	return content, err
}

// LastAttempt reads a message, or the last of the retries that drover made of it by itself.
func (s *Store) LastAttempt(ctx context.Context, id drover.MessageID) (drover.Message, error) {
	message, err := s.Message(ctx, id)
	for err == nil && message.RetriedAs != "" {
		retry, err := s.Message(ctx, message.RetriedAs)
		if err != nil || retry.Root != message.Root {
			return message.Message, err
		}
		message = retry
	}
	if err != nil {
		return drover.Message{}, err
	}
	return message.Message, nil
}
