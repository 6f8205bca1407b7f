package store

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A pipelineConnector makes connections that send a transaction's statements together,
// once something needs an answer. So a transaction costs the same few round trips however much
// it writes. A statement's error comes with that answer, or with the commit.
type pipelineConnector struct{ textConnector }

func (c pipelineConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.textConnector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &pipelineConn{textConn: conn.(textConn)}, nil
}

type pipelineConn struct {
	textConn
	// tx is nil outside a transaction.
	tx *pipeline
}

type pipeline struct {
	driver.Tx
	conn   *pipelineConn
	ctx    context.Context
	unsent pgx.Batch
	// fault is the first error, after which nothing more can succeed.
	fault error
}

func (c *pipelineConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.textConn.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	c.tx = &pipeline{Tx: tx, conn: c, ctx: ctx}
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
	return c.textConn.QueryContext(ctx, query, args)
}

func (p *pipeline) flush() error {
	if p == nil {
		return nil
	}
	if unsent := p.unsent; unsent.Len() > 0 && p.fault == nil {
		p.unsent, p.fault = pgx.Batch{}, p.conn.Conn.Conn().SendBatch(p.ctx, &unsent).Close()
	}
	return p.fault
}

func (p *pipeline) Commit() error {
	if err := p.flush(); err != nil {
		_ = p.Rollback() // The first error says more.
		return err
	}
	p.conn.tx = nil
	return p.Tx.Commit()
}

func (p *pipeline) Rollback() error {
	p.conn.tx, p.fault = nil, pgx.ErrTxClosed
	return p.Tx.Rollback()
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
