package store

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// commitStatement names the prepared COMMIT, by which a test's network knows one.
const commitStatement = "drover_commit"

// A pipelineConnector makes connections that send a transaction's statements together,
// once something needs an answer. So a transaction that only writes costs one round trip.
// A statement's error comes with that answer, or with the commit.
type pipelineConnector struct{ textConnector }

func (c pipelineConnector) Connect(ctx context.Context) (driver.Conn, error) {
	opened, err := c.textConnector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := &pipelineConn{textConn: opened.(textConn)}
	if _, err := conn.pgx().Prepare(ctx, commitStatement, `COMMIT`); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

type pipelineConn struct {
	textConn
	// tx is nil outside a transaction.
	tx *pipeline
}

func (c *pipelineConn) pgx() *pgx.Conn { return c.Conn.Conn() }

type pipeline struct {
	conn   *pipelineConn
	ctx    context.Context
	unsent pgx.Batch
	// fault is the first error, after which nothing more can succeed.
	fault error
}

func (c *pipelineConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	c.tx = &pipeline{conn: c, ctx: ctx}
	c.tx.unsent.Queue(`BEGIN`)
	return c.tx, nil
}

func (c *pipelineConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (_ driver.Result, err error) {
	if c.tx == nil {
		return c.textConn.ExecContext(ctx, query, args)
	}
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
		// What it points to may change before it is sent.
		if valuer, ok := arg.Value.(driver.Valuer); ok {
			if values[i], err = valuer.Value(); err != nil {
				return nil, err
			}
		}
	}
	result := &awaitedResult{of: c.tx}
	c.tx.unsent.Queue(query, values...).Exec(func(tag pgconn.CommandTag) error {
		result.rows = tag.RowsAffected()
		return nil
	})
	return result, nil
}

func (c *pipelineConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if err := c.tx.flush(); err != nil {
		return nil, err
	}
	rows, err := c.textConn.QueryContext(ctx, query, args)
	if c.tx != nil {
		c.tx.fault = err // PostgreSQL would answer a COMMIT with a silent rollback.
	}
	return rows, err
}

func (p *pipeline) flush() error {
	if p == nil {
		return nil
	}
	if unsent := p.unsent; unsent.Len() > 0 && p.fault == nil {
		p.unsent, p.fault = pgx.Batch{}, p.conn.pgx().SendBatch(p.ctx, &unsent).Close()
	}
	return p.fault
}

func (p *pipeline) Commit() error {
	p.unsent.Queue(commitStatement).Exec(func(tag pgconn.CommandTag) error {
		if tag.String() != "COMMIT" {
			return pgx.ErrTxCommitRollback
		}
		return nil
	})
	err := p.flush()
	_ = p.Rollback() // The commit's error says more.
	return err
}

func (p *pipeline) Rollback() (err error) {
	p.conn.tx, p.fault = nil, pgx.ErrTxClosed
	if conn := p.conn.pgx(); !conn.IsClosed() && conn.PgConn().TxStatus() != 'I' {
		if _, err = conn.Exec(p.ctx, `ROLLBACK`); err != nil {
			_ = p.conn.Close() // That does as well.
		}
	}
	return err
}

type awaitedResult struct {
	of   *pipeline
	rows int64
}

func (*awaitedResult) LastInsertId() (int64, error) { return 0, errors.ErrUnsupported }

func (r *awaitedResult) RowsAffected() (int64, error) {
	err := r.of.flush()
	return r.rows, err
}
