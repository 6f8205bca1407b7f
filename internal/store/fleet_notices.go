package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/drover-sh/drover"
)

const noticeChannel = "drover"

// A ChangeNotice says what to read again after another host's commit. It may be lost, so it is only a hint.
// Every host hears each, so a session's steps send none: see [Fleet.Marks].
type ChangeNotice struct {
	From string `json:"from"`
	// Anything is set if there is no saying what has changed.
	Anything bool `json:"anything,omitempty"`
	// Topics have changed, and Messages have an outcome or a retry.
	Topics   []string           `json:"topics,omitempty"`
	Messages []drover.MessageID `json:"-"`
	// Shared is set for a change to holds, settings, tokens or hosts.
	Shared bool `json:"shared,omitempty"`
	// Reply is the id of an order that has been answered.
	Reply string `json:"reply,omitempty"`
}

// announce sends a notice with the commit, if it has anything to say.
func (f *Fleet) announce(ctx context.Context, tx *sql.Tx, notice ChangeNotice) (err error) {
	if notice.Shared {
		_, err = tx.ExecContext(ctx, `UPDATE shared SET version = version + 1`)
	}
	if notice.From = f.Host; err == nil && (notice.Shared || len(notice.Topics) > 0) {
		_, err = tx.ExecContext(ctx, `SELECT pg_notify($1, $2)`, noticeChannel, notice.encode())
	}
	return err
}

func (n ChangeNotice) encode() string {
	data, _ := json.Marshal(n) // It holds nothing that could fail.
	return string(data)
}

// Listen passes on the other hosts' notices until its connection fails. The first says
// that anything may have changed.
func (f *Fleet) Listen(ctx context.Context, hear func(ChangeNotice)) error {
	conn, err := pgx.ConnectConfig(ctx, f.config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN `+noticeChannel); err != nil {
		return err
	}
	heed := func(notice ChangeNotice) {
		if notice.Anything || notice.Shared {
			f.outdated.Store(true)
		}
		hear(notice)
	}
	for heed(ChangeNotice{Anything: true}); ; {
		quiet, cancel := context.WithTimeout(ctx, f.Lease)
		notification, err := conn.WaitForNotification(quiet)
		silent := quiet.Err() != nil
		cancel()
		var notice ChangeNotice
		switch {
		case err == nil:
			if json.Unmarshal([]byte(notification.Payload), &notice) == nil && notice.From != f.Host {
				heed(notice)
			}
		case silent && ctx.Err() == nil:
			// A dead connection is silent too.
			ping, cancel := context.WithTimeout(ctx, connectLimit)
			err = conn.Ping(ping)
			cancel()
		}
		if err != nil {
			return err
		}
	}
}
