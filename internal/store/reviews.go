package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/budget"
)

// Review reads one review.
func (s *Store) Review(ctx context.Context, id drover.ReviewID) (reviewrules.State, error) {
	return first(collect(ctx, s.readers, reviewColumns, `SELECT record, host FROM reviews WHERE id = $1`, string(id)))
}

func reviewColumns(state *reviewrules.State) []any { return []any{jsonOf(state), &state.Host} }

// ReviewIDs returns the first few ids that start with prefix, in order.
func (s *Store) ReviewIDs(ctx context.Context, prefix string, limit int) ([]string, error) {
	return s.idsFrom(ctx, "reviews", prefix, limit)
}

// Reviews reads the open reviews and the latest few that ended since a time, with the latest first.
func (s *Store) Reviews(ctx context.Context, since time.Time, ended int) ([]reviewrules.State, error) {
	return collect(ctx, s.readers, reviewColumns, `SELECT record, host FROM reviews WHERE id IN (
		SELECT id FROM reviews WHERE open
		UNION ALL
		SELECT id FROM (SELECT id FROM reviews WHERE NOT open AND updated_at >= $2 ORDER BY updated_at DESC LIMIT $1 + 0) AS latest
	) ORDER BY updated_at DESC, id`, ended, since.UnixMicro())
}

// ReviewSpent reads what a review's sessions have spent.
func (s *Store) ReviewSpent(ctx context.Context, id drover.ReviewID) (budget.Spend, error) {
	spent, err := first(collect(ctx, s.readers, wholeRecord[budget.Spend], `SELECT record FROM review_spends WHERE review = $1`, string(id)))
	if errors.Is(err, ErrNotFound) {
		return spent, nil
	}
	return spent, err
}

func writeReviews(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for id, state := range changes.Reviews {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO reviews (id, open, updated_at, record, host) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (id) DO UPDATE SET open = excluded.open, updated_at = excluded.updated_at, record = excluded.record`,
			string(id), state.Open(), changes.At.UnixMicro(), jsonOf(&state), state.Host)
		if err != nil {
			return err
		}
	}
	for id, spent := range changes.ReviewSpends {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO review_spends (review, record) VALUES ($1, $2)
			ON CONFLICT (review) DO UPDATE SET record = excluded.record`, string(id), jsonOf(&spent))
		if err != nil {
			return err
		}
	}
	return nil
}
