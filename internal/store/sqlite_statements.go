package store

import (
	"context"
	"database/sql/driver"
	"errors"

	"modernc.org/sqlite"
)

// mostStatements is well above the number of queries in this package.
const mostStatements = 256

// A connector makes connections that parse each query once. Parsing would
// otherwise cost more than running it, and the driver keeps no statements of its own.
type connector struct{ address string }

func (connector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.Driver().Open(c.address)
	if err != nil {
		return nil, err
	}
	return &preparedConn{fullConn: conn.(fullConn), statements: map[string]fullStmt{}}, nil
}

type fullConn interface {
	driver.Conn
	driver.SessionResetter
	driver.Validator
}

type fullStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A preparedConn relies on a query's rows being closed before it is run again, as [collect] does.
type preparedConn struct {
	fullConn
	statements map[string]fullStmt
}

func (c *preparedConn) statement(ctx context.Context, query string) (fullStmt, error) {
	if statement, known := c.statements[query]; known || ctx.Err() != nil {
		return statement, ctx.Err()
	}
	if len(c.statements) >= mostStatements {
		return nil, driver.ErrSkip
	}
	statement, err := c.Prepare(query)
	if err != nil {
		return nil, err
	}
	c.statements[query] = statement.(fullStmt)
	return c.statements[query], nil
}

// These do not watch ctx once they have begun, which would take a goroutine for each.

func (c *preparedConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *preparedConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.QueryContext(context.WithoutCancel(ctx), args)
}

// BeginTx takes the write lock at once unless it only reads, so that it never fails halfway for want of it.
func (c *preparedConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	begin := `BEGIN IMMEDIATE`
	if options.ReadOnly {
		begin = `BEGIN`
	}
	_, err := c.ExecContext(ctx, begin, nil)
	return preparedTx{c}, err
}

type preparedTx struct{ conn *preparedConn }

func (t preparedTx) Commit() error {
	_, err := t.conn.ExecContext(context.Background(), `COMMIT`, nil)
	if err != nil {
		_ = t.Rollback() // Some failures have ended the transaction already.
	}
	return err
}

func (t preparedTx) Rollback() error {
	_, err := t.conn.ExecContext(context.Background(), `ROLLBACK`, nil)
	return err
}

func (c *preparedConn) Close() (err error) {
	for _, statement := range c.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, c.fullConn.Close())
}
