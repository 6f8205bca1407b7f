package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/drover-sh/drover"
)

const (
	noticeChannel = "drover"
	// maxNotice is under PostgreSQL's limit for a notification.
	maxNotice = 7900
)

// A ChangeNotice says what to read again after another host's commit. It may be lost, so it is only a hint.
type ChangeNotice struct {
	From string `json:"from"`
	// Anything is set if there is no saying what has changed.
	Anything bool `json:"anything,omitempty"`
	// Topics have changed, and Messages have an outcome or a retry.
	Topics   []string           `json:"topics,omitempty"`
	Messages []drover.MessageID `json:"messages,omitempty"`
	// Shared is set for a change to holds, settings, tokens or hosts.
	Shared bool `json:"shared,omitempty"`
	// Reply is the id of an order that has been answered.
	Reply string `json:"reply,omitempty"`
}

func (f *Fleet) noticeOf(t *Tx, changes *Changes) ChangeNotice {
	notice := ChangeNotice{From: f.Host, Topics: slices.Compact(slices.Sorted(changes.Topics)), Shared: changes.touchShared()}
	if before := t.Hosts.Named(f.Host).Load; changes.Load != nil && !slices.Equal(before.Probes, changes.Load.Probes) {
		notice.Shared = true // Another host may try the account now.
	}
	for id, message := range changes.Messages {
		if message.WakesWaiters() {
			notice.Messages = append(notice.Messages, id)
		}
	}
	return notice
}

func (n ChangeNotice) encode() string {
	data, _ := json.Marshal(n) // It holds nothing that could fail.
	if len(data) > maxNotice {
		return ChangeNotice{From: n.From, Anything: true}.encode()
	}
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
	for hear(ChangeNotice{Anything: true}); ; {
		quiet, cancel := context.WithTimeout(ctx, f.Lease)
		notification, err := conn.WaitForNotification(quiet)
		silent := quiet.Err() != nil
		cancel()
		var notice ChangeNotice
		switch {
		case err == nil:
			if json.Unmarshal([]byte(notification.Payload), &notice) == nil && notice.From != f.Host {
				hear(notice)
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
