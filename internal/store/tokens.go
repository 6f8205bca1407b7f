package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/drover-sh/drover"
)

// Tokens reads every token's record, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]drover.Token, error) {
	return collect(ctx, s.readers, wholeRecord[drover.Token], `SELECT record FROM tokens ORDER BY created_at, id`)
}

// Token reads one token's record.
func (s *Store) Token(ctx context.Context, id drover.TokenID) (drover.Token, error) {
	return first(collect(ctx, s.readers, wholeRecord[drover.Token], `SELECT record FROM tokens WHERE id = $1`, string(id)))
}

func writeTokens(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for id, token := range changes.Tokens {
		token.Secret = ""
		_, err := tx.ExecContext(ctx, `
			INSERT INTO tokens (id, created_at, record) VALUES ($1, $2, $3)
			ON CONFLICT (id) DO UPDATE SET record = excluded.record`, string(id), token.CreatedAt.UnixMicro(), jsonOf(&token))
		if err != nil {
			return err
		}
	}
	return nil
}

// TokenStands reports whether a token is on record and not revoked.
func (s *Store) TokenStands(ctx context.Context, id drover.TokenID) (bool, error) {
	token, err := s.Token(ctx, id)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil && token.RevokedAt == nil, err
}
