package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// Approvals reads the first few approvals whose id starts with prefix, in order.
func (s *Store) Approvals(ctx context.Context, prefix string, limit int) ([]drover.Approval, error) {
	approvals, err := collect(ctx, s.readers, wholeRecord[drover.Approval],
		`SELECT record FROM approvals WHERE id >= $1 ORDER BY id LIMIT $2 + 0`, prefix, limit)
	return slices.DeleteFunc(approvals, func(a drover.Approval) bool { return !strings.HasPrefix(string(a.ID), prefix) }), err
}

// PendingApprovals reads the approvals that wait for an answer, oldest first.
func (s *Store) PendingApprovals(ctx context.Context) ([]drover.Approval, error) {
	return collect(ctx, s.readers, wholeRecord[drover.Approval], `SELECT record FROM approvals WHERE pending ORDER BY asked_at, id`)
}

// writeApprovals updates the approvals from the events, which record each change to one.
func writeApprovals(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for _, event := range changes.Events {
		approval := event.Approval
		if approval == nil {
			continue
		}
		_, err := tx.ExecContext(ctx, `
			INSERT INTO approvals (id, pending, asked_at, record) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET pending = excluded.pending, record = excluded.record`,
			string(approval.ID), approval.State == drover.ApprovalPending, approval.AskedAt.UnixMicro(), jsonOf(approval))
		if err != nil {
			return err
		}
	}
	return nil
}
