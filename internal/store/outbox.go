package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"time"

	"github.com/drover-sh/drover"
)

// A Letter is a notification for a target. It is dropped if the target already has one with its id.
type Letter struct {
	Target       string
	Notification drover.Notification
}

const (
	insertDelivery = `
		INSERT INTO outbox (target, id, seq, state, tries, next_try, error, created_at, ended_at, record)
		VALUES ($1, $2, (SELECT coalesce(max(seq), 0) + 1 FROM outbox), $3, $4, $5, $6, $7, $8, $9)`
	selectDeliveries = `SELECT target, state, tries, next_try, error, ended_at, record FROM outbox `
)

func deliveryValues(d drover.Delivery) []any {
	return []any{
		d.Target, string(d.Notification.ID), string(d.State), d.Tries,
		instant{&d.NextTry},
		string(d.Error),
		d.Notification.Timestamp.UnixMicro(),
		instant{&d.EndedAt},
		jsonOf(&d.Notification),
	}
}

func deliveryColumns(d *drover.Delivery) []any {
	return []any{&d.Target, &d.State, &d.Tries, instant{&d.NextTry}, &d.Error, instant{&d.EndedAt}, jsonOf(&d.Notification)}
}

func writeOutbox(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for _, letter := range changes.Outbox {
		delivery := drover.Delivery{Target: letter.Target, State: drover.DeliveryPending, Notification: letter.Notification}
		if _, err := tx.ExecContext(ctx, insertDelivery+` ON CONFLICT (target, id) DO NOTHING`, deliveryValues(delivery)...); err != nil {
			return err
		}
	}
	return nil
}

// KeepDelivery writes how a try went. A delivery that has ended stays as it is.
func (s *Store) KeepDelivery(ctx context.Context, delivery drover.Delivery) error {
	_, err := s.exec(ctx, insertDelivery+`
		ON CONFLICT (target, id) DO UPDATE SET state = excluded.state, tries = excluded.tries,
			next_try = excluded.next_try, error = excluded.error, ended_at = excluded.ended_at
		WHERE outbox.state = 'pending'`, deliveryValues(delivery)...)
	return err
}

// AbandonDeliveries fails a target's pending deliveries that were made no later
// than a time, and counts them.
func (s *Store) AbandonDeliveries(ctx context.Context, target string, madeBy time.Time, why string, now time.Time) (int64, error) {
	return s.exec(ctx, `
		UPDATE outbox SET state = 'failed', next_try = NULL, error = $1, ended_at = $2
		WHERE state = 'pending' AND target = $3 AND created_at <= $4`, why, now.UnixMicro(), target, madeBy.UnixMicro())
}

// HurryDeliveries ends a target's backoff.
func (s *Store) HurryDeliveries(ctx context.Context, target string) error {
	_, err := s.exec(ctx, `UPDATE outbox SET next_try = NULL WHERE state = 'pending' AND target = $1`, target)
	return err
}

// PruneDeliveries removes those that ended before a time, and those that have
// ended and are not among the latest few.
func (s *Store) PruneDeliveries(ctx context.Context, endedBefore time.Time, latest int) error {
	_, err := s.exec(ctx, `
		DELETE FROM outbox WHERE state <> 'pending' AND (ended_at < $1 OR seq <= (SELECT max(seq) FROM outbox) - $2)`,
		endedBefore.UnixMicro(), latest)
	return err
}

// PendingTargets names the targets that something waits for.
func (s *Store) PendingTargets(ctx context.Context) ([]string, error) {
	return collect(ctx, s.readers, oneColumn[string], `SELECT DISTINCT target FROM outbox WHERE state = 'pending'`)
}

// NextDelivery reads the pending delivery that is first in a target's line.
func (s *Store) NextDelivery(ctx context.Context, target string) (drover.Delivery, error) {
	return first(collect(ctx, s.readers, deliveryColumns, selectDeliveries+`WHERE state = 'pending' AND target = $1 ORDER BY seq LIMIT 1`, target))
}

// LastDelivery reads the delivery to a target that ended last.
func (s *Store) LastDelivery(ctx context.Context, target string) (drover.Delivery, error) {
	return first(collect(ctx, s.readers, deliveryColumns,
		selectDeliveries+`WHERE state <> 'pending' AND target = $1 ORDER BY ended_at DESC, seq DESC LIMIT 1`, target))
}

// Deliveries reads the latest few and every pending one, oldest first.
func (s *Store) Deliveries(ctx context.Context, latest int) ([]drover.Delivery, error) {
	return collect(ctx, s.readers, deliveryColumns,
		selectDeliveries+`WHERE state = 'pending' OR seq > (SELECT max(seq) FROM outbox) - $1 ORDER BY seq`, latest)
}

// An instant scans and writes a time that may be null.
type instant struct{ value **time.Time }

func (i instant) Scan(column any) error {
	var micro sql.NullInt64
	err := micro.Scan(column)
	if micro.Valid {
		*i.value = new(time.UnixMicro(micro.Int64).UTC())
	}
	return err
}

func (i instant) Value() (driver.Value, error) {
	if *i.value == nil {
		return nil, nil
	}
	return (*i.value).UnixMicro(), nil
}
