package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

// A Job is for River, and is written in the transaction that causes it. Each only
// asks a host to look at the tables, so it may run late or twice.
type Job struct {
	Args river.JobArgs
	// Host is empty if any will do, and At is zero for at once.
	Host string
	At   time.Time
}

type (
	// A WakeJob is for a session that has a deadline and no live host, or that waits for a message which has ended.
	WakeJob struct {
		Session string `json:"session"`
	}
	// A PlaceJob asks a host to take a session that has none.
	PlaceJob struct {
		Session string `json:"session"`
	}
	// An OrderJob tells a host of a request for it.
	OrderJob struct {
		Order string `json:"order"`
	}
)

// Kind is for River.
func (WakeJob) Kind() string { return "wake" }

// Kind is for River.
func (PlaceJob) Kind() string { return "place" }

// Kind is for River.
func (OrderJob) Kind() string { return "order" }

// QueueOf names a host's own queue, in the few characters that River allows.
func QueueOf(host string) string {
	if host == "" {
		return river.QueueDefault
	}
	return fmt.Sprintf("host_%.10x", sha256.Sum256([]byte(host)))
}

func (f *Fleet) openJobs() error {
	config, err := pgxpool.ParseConfig("")
	if err != nil {
		return err
	}
	config.ConnConfig, config.MaxConns = f.config, 1
	if f.listeners, err = pgxpool.NewWithConfig(f.lines.severed, config); err != nil {
		return err
	}
	f.jobs, err = f.NewRiver(&river.Config{Logger: slog.New(slog.DiscardHandler)})
	return err
}

// NewRiver returns a client of the fleet's jobs.
func (f *Fleet) NewRiver(config *river.Config) (*river.Client[*sql.Tx], error) {
	config.FetchCooldown = river.FetchCooldownMin // A person may be waiting.
	return river.NewClient(riverdatabasesql.NewWithPgxListener(f.side, f.listeners), config)
}

func (f *Fleet) insertJobs(ctx context.Context, tx *sql.Tx, jobs []Job) error {
	if len(jobs) == 0 {
		return nil
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i] = river.InsertManyParams{Args: job.Args, InsertOpts: &river.InsertOpts{Queue: QueueOf(job.Host), ScheduledAt: job.At}}
	}
	_, err := f.jobs.InsertManyTx(ctx, tx, params)
	return err
}
