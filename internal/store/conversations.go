package store

import (
	"context"
	"slices"
)

// SessionOn reads the session that has a conversation and is not closed.
func (s *Store) SessionOn(ctx context.Context, conversation string) (Session, error) {
	// Only adopting a conversation needs this search, which is too rare to be worth a column.
	sessions, err := s.sessions(ctx, `WHERE record LIKE $1 ORDER BY name`, "%"+conversation+"%")
	return first(slices.DeleteFunc(sessions, func(s Session) bool { return s.Closed || s.Conversation != conversation }), err)
}
