package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"golang.org/x/sync/semaphore"
)

const (
	fleetReaders = 6
	sideConns    = 4
	connectLimit = 10 * time.Second
	// longestIdleConn gives back the connections that only a burst needed, since a large fleet has many hosts.
	longestIdleConn = 5 * time.Second
	// longestIdleTx bounds how long a host that freezes in its transaction holds the others up.
	longestIdleTx = 5 * time.Second
	// connectionPrefix and a host's name are the application_name of its connections.
	connectionPrefix = "drover "
)

// ErrBadURL quotes nothing, since a URL may hold a password.
var ErrBadURL = errors.New("the database's URL is not valid; write it like postgres://USER@HOST:5432/NAME, with any odd character in a password as %XX")

// A Database is PostgreSQL as one host reaches it.
type Database struct {
	URL  string
	Host string
	// Lease is how long the others wait for a sign of life.
	Lease time.Duration
}

// Address names the database without any secret.
func (d Database) Address() (string, error) {
	config, err := d.config()
	if err != nil {
		return "", err
	}
	return config.Host + ":" + strconv.Itoa(int(config.Port)) + "/" + config.Database, nil
}

func (d Database) config() (*pgx.ConnConfig, error) {
	_, rest, isURL := strings.Cut(d.URL, "://")
	// With a bare / ? or # in it, part of a password would pass for the host or the database.
	if end := strings.IndexAny(rest, "/?#"); !isURL || end >= 0 && strings.Contains(rest[:end], ":") && !strings.Contains(rest[:end], "@") && strings.Contains(rest[end:], "@") {
		return nil, ErrBadURL
	}
	config, err := pgx.ParseConfig(d.URL)
	if err != nil || !strings.HasPrefix(d.URL, "postgres") {
		return nil, ErrBadURL
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectLimit
	}
	config.RuntimeParams["application_name"], config.RuntimeParams["client_encoding"] = connectionPrefix+d.Host, "UTF8"
	return d.usual().on(config), nil
}

// Check says what would keep a host from joining, and changes nothing.
func (d Database) Check(ctx context.Context) error {
	config, err := d.config()
	if err != nil {
		return err
	}
	if err := checkSessions(ctx, config); err != nil {
		return err
	}
	db := postgresPool(config, 1)
	defer db.Close()
	_, err = checkSchema(ctx, db, latestVersion())
	return err
}

// OpenPostgres creates or migrates a fleet's database. Nothing can be written before [Fleet.Join].
func OpenPostgres(ctx context.Context, database Database) (*Fleet, error) {
	config, err := database.config()
	if err != nil {
		return nil, err
	}
	if err := checkSessions(ctx, config); err != nil {
		return nil, err
	}
	f := &Fleet{Database: database, config: config, settling: semaphore.NewWeighted(1)}
	config.DialFunc = f.lines.track(config.DialFunc)
	hasty := database.usual()
	hasty.durable = false
	f.writer, f.pulse, f.side = poolOf(pipelineConnector{connectorOf(config)}, 1), postgresPool(config, 1), postgresPool(hasty.on(config), sideConns)
	f.Store = newStore(f.writer, postgresPool(config, fleetReaders))
	f.Store.backend = f
	f.side.SetConnMaxIdleTime(longestIdleConn)
	f.Store.pool.SetConnMaxIdleTime(longestIdleConn)
	if err = f.migrate(ctx, migrations(forPostgres)); err == nil {
		err = f.openJobs()
	}
	if err != nil {
		return nil, errors.Join(err, f.Store.Close())
	}
	return f, nil
}

func connectorOf(config *pgx.ConnConfig) textConnector {
	return textConnector{stdlib.GetConnector(*config)}
}

// patient returns a copy of config without the limit on idle transactions.
func patient(config *pgx.ConnConfig) *pgx.ConnConfig {
	return sessionSettings{durable: true}.on(config)
}

func postgresPool(config *pgx.ConnConfig, size int) *sql.DB { return poolOf(connectorOf(config), size) }
