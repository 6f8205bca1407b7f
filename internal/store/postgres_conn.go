package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"reflect"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// ErrAway means that the database cannot be reached at present.
var ErrAway = errors.New("the database is away")

// IsAway reports whether an error is PostgreSQL's absence, which may pass.
func IsAway(err error) bool {
	if _, unconnected := errors.AsType[*pgconn.ConnectError](err); unconnected {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.SeverityUnlocalized != "ERROR" // Anything worse ends the connection.
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, ErrAway) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed)
}

// IsLoginRefused reports whether PostgreSQL turned a user or a password down.
func IsLoginRefused(err error) bool { return strings.HasPrefix(codeOf(err), "28") }

// IsNoDatabase reports whether PostgreSQL has none of that name.
func IsNoDatabase(err error) bool { return codeOf(err) == "3D000" }

// IsNotAllowed reports whether the user lacks a right in the database.
func IsNotAllowed(err error) bool { return codeOf(err) == "42501" }

// WordsOf returns PostgreSQL's own sentence in an error, if it has one.
func WordsOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Message
	}
	return ""
}

func codeOf(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// A textConnector makes connections that take any string, as SQLite does.
type textConnector struct{ driver.Connector }

func (c textConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return textConn{conn.(*stdlib.Conn)}, nil
}

type textConn struct{ *stdlib.Conn }

// CheckNamedValue replaces what PostgreSQL's text cannot hold. No stored name has
// any of that, so a search for such a one finds nothing rather than fails.
func (textConn) CheckNamedValue(arg *driver.NamedValue) error {
	if value := reflect.ValueOf(arg.Value); value.Kind() == reflect.String {
		arg.Value = asText(value.String())
	}
	return nil
}

func asText(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// lines tracks a store's open connections. Closing them is the only way to end every wait for a database
// that does not answer.
type lines struct {
	mu      sync.Mutex
	open    map[*line]struct{}
	severed context.Context
	cut     context.CancelFunc
}

type line struct {
	net.Conn
	of *lines
}

func (l *lines) track(dial pgconn.DialFunc) pgconn.DialFunc {
	l.open = map[*line]struct{}{}
	l.severed, l.cut = context.WithCancel(context.Background())
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if l.severed.Err() != nil {
			return nil, ErrAway
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(l.severed, cancel)()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.severed.Err() != nil {
			return nil, errors.Join(ErrAway, conn.Close())
		}
		tracked := &line{conn, l}
		l.open[tracked] = struct{}{}
		return tracked, nil
	}
}

func (l *line) Close() error {
	l.of.mu.Lock()
	defer l.of.mu.Unlock()
	delete(l.of.open, l)
	return l.Conn.Close()
}

func (l *lines) closeAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for line := range l.open {
		_ = line.Conn.Close() // Its user finds out.
	}
}
