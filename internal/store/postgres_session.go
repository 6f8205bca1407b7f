package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// ErrSharedSessions means that a pooler would lose drover's settings, locks and notifications.
var ErrSharedSessions = errors.New("a pooler shares one session among its clients")

// sessionSettings are set by a statement, since a pooler refuses or drops them as start-up parameters.
type sessionSettings struct {
	// durable makes an acknowledgement outlive a crash.
	durable bool
	// idleTx is how long a transaction may be idle. Zero is no limit.
	idleTx time.Duration
}

func (d Database) usual() sessionSettings {
	return sessionSettings{durable: true, idleTx: min(d.Lease/3, longestIdleTx)}
}

// on returns a copy of config whose connections begin with these settings.
func (s sessionSettings) on(config *pgx.ConnConfig) *pgx.ConnConfig {
	// At this isolation a transaction sees the one before it.
	statements := fmt.Sprintf(`SET synchronous_commit = %t; SET default_transaction_isolation = 'read committed';
		SET idle_in_transaction_session_timeout = %d`, s.durable, s.idleTx.Milliseconds())
	limit := config.ConnectTimeout
	config = config.Copy()
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		_, err := execWithin(ctx, conn, limit, statements)
		return err
	}
	return config
}

// execWithin runs a connection's first statements with a time limit, since a full pooler accepts a
// client and only then makes it wait.
func execWithin(ctx context.Context, conn *pgconn.PgConn, limit time.Duration, statements string) ([]*pgconn.Result, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	results, err := conn.Exec(limited, statements).ReadAll()
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w, or its pooler's pool is full", ErrAway)
	}
	return results, err
}

// checkSessions refuses a pooler in transaction mode. Such a pooler gives two connections the same
// server session, or one connection several.
func checkSessions(ctx context.Context, config *pgx.ConnConfig) error {
	bare := config.Config.Copy()
	bare.AfterConnect = nil // The settings would stay in a session that others use.
	var conns [2]*pgconn.PgConn
	for i := range conns {
		conn, err := pgconn.ConnectConfig(ctx, bare)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		conns[i] = conn
	}
	// Each connection also asks twice in a row, to catch a pooler that alternates between two sessions.
	var sessions [2]string
	for _, i := range []int{0, 0, 1, 0, 1, 1, 0, 0} {
		results, err := execWithin(ctx, conns[i], config.ConnectTimeout, `SELECT concat(pg_backend_pid(), ' ', inet_server_addr())`)
		if err != nil {
			return err
		}
		session := string(results[0].Rows[0][0])
		if session == sessions[1-i] || sessions[i] != "" && session != sessions[i] {
			return ErrSharedSessions
		}
		sessions[i] = session
	}
	return nil
}
