package store

import (
	"context"
	"errors"
	"time"
)

// orderLife is how long a reply waits for a caller who may have died.
const orderLife = time.Hour

// ErrHostGone means that an order will get no reply, though it may have been served.
var ErrHostGone = errors.New("the host's term is over")

// PostOrder gives a request to the present term of another host.
func (f *Fleet) PostOrder(ctx context.Context, id, host string, request []byte) error {
	tx, err := f.side.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // After a commit there is nothing to roll back.
	posted, err := writes(ctx, tx, `INSERT INTO orders (id, host, fence, created_at, request)
		SELECT $1, name, fence, `+nowMicro+`, $3 FROM hosts WHERE name = $2 AND NOT away`, id, host, request)
	if err != nil {
		return err
	} else if !posted {
		return ErrHostGone
	}
	if err := f.insertJobs(ctx, tx, []Job{{Args: OrderJob{Order: id}, Host: host}}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return errors.Join(ErrInDoubt, err)
	}
	return nil
}

// OrderReply returns an order's reply, or nil while there is none.
func (f *Fleet) OrderReply(ctx context.Context, id string) ([]byte, error) {
	reply, err := first(collect(ctx, f.side, oneColumn[[]byte], `SELECT reply FROM orders o JOIN hosts h ON h.name = o.host
		WHERE id = $1 AND (reply IS NOT NULL OR h.fence = o.fence AND NOT h.away)`, id))
	if errors.Is(err, ErrNotFound) {
		return nil, ErrHostGone
	}
	return reply, err
}

// DropOrder removes an order whose sender has the reply or has stopped waiting.
func (f *Fleet) DropOrder(ctx context.Context, id string) error {
	_, err := f.side.ExecContext(ctx, `DELETE FROM orders WHERE id = $1`, id)
	return err
}

// OpenOrders lists the unanswered orders for this host's term, oldest first.
func (f *Fleet) OpenOrders(ctx context.Context) ([]string, error) {
	return collect(ctx, f.side, oneColumn[string], `WITH forgotten AS (DELETE FROM orders WHERE created_at < `+nowMicro+` - $3)
		SELECT id FROM orders WHERE host = $1 AND fence = $2 AND reply IS NULL ORDER BY created_at`, f.Host, f.fence, orderLife.Microseconds())
}

// Order reads the request of an unanswered order for this term, or returns [ErrNotFound].
func (f *Fleet) Order(ctx context.Context, id string) ([]byte, error) {
	return first(collect(ctx, f.side, oneColumn[[]byte],
		`SELECT request FROM orders WHERE id = $1 AND host = $2 AND fence = $3 AND reply IS NULL`, id, f.Host, f.fence))
}

// ReplyToOrder stores an order's reply, and notifies its sender.
func (f *Fleet) ReplyToOrder(ctx context.Context, id string, reply []byte) error {
	_, err := f.side.ExecContext(ctx, `UPDATE orders SET reply = $2, request = '' WHERE id = $1 RETURNING pg_notify($3, $4)`,
		id, reply, noticeChannel, ChangeNotice{From: f.Host, Reply: id}.encode())
	return err
}
