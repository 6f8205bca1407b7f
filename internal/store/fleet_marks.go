package store

import (
	"context"

	"github.com/drover-sh/drover"
)

// Marks stand for the present state of some topics and messages. Each changes when it is worth reading again.
type Marks struct {
	Topics   map[string]string
	Messages map[drover.MessageID]string
}

// Marks reads those of [TopicAny], of sessions' topics and of messages. No notice tells of a change to them, since
// every host would then hear of every commit.
func (f *Fleet) Marks(ctx context.Context, topics, messages []string) (Marks, error) {
	return first(collect(ctx, f.Store.readers, wholeRecord[Marks], `SELECT json_build_object(
		'Topics', (SELECT json_object_agg(topic, concat('#', CASE topic
			WHEN '' THEN (SELECT sum(fence + turn) FROM hosts WHERE name <> $1)
			ELSE (SELECT max(seq) FROM events WHERE session = topic) END)) FROM unnest($2::text[]) topic),
		'Messages', (SELECT json_object_agg(ref, concat('#', (SELECT concat(outcome, ' ', substring(record FROM '"retriedAs":"[^"]*')) FROM messages WHERE id = ref)))
			FROM unnest($3::text[]) ref))`, f.Host, topics, messages))
}
