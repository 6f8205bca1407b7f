package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Changes are written together or not at all.
type Changes struct {
	// Tx is the transaction in which the changes were decided, if there is one.
	Tx       *Tx
	At       time.Time
	Sessions map[string]session.State
	// Opened has the names under which the transaction found no session.
	Opened   map[string]bool
	Messages map[drover.MessageID]*session.Message
	Contents map[drover.MessageID]Content
	// Holds that are empty are removed.
	Holds    map[string]account.Holds
	Settings *drover.ContinueSettings
	Tokens   map[drover.TokenID]drover.Token
	// Days are new totals.
	Days    Days
	Reviews map[drover.ReviewID]reviewrules.State
	// ReviewSpends are new totals too.
	ReviewSpends map[drover.ReviewID]budget.Spend
	// Totals are the budgets of tasks and batches.
	Totals map[TotalKey]budget.Total
	// Schedules that are nil are removed.
	Schedules   map[string]*schedulerules.State
	Tasks       map[string]taskrules.State
	Issues      map[string]issuerules.State
	Outbox      []Letter
	Chat        []ChatChange
	Transitions []session.Transition
	Windows     []AccountWindow
	Dismissals  []string
	Events      []drover.Event
	FleetChanges
}

// Content is what a message says, with a digest to tell a repeat from a reuse
// of its id.
type Content struct {
	admission.Content
	Digest string
}

// NewChanges returns an empty set of changes.
func NewChanges(at time.Time) *Changes {
	return &Changes{
		At:           at,
		Sessions:     map[string]session.State{},
		Opened:       map[string]bool{},
		Messages:     map[drover.MessageID]*session.Message{},
		Contents:     map[drover.MessageID]Content{},
		Holds:        map[string]account.Holds{},
		Tokens:       map[drover.TokenID]drover.Token{},
		Days:         Days{},
		Reviews:      map[drover.ReviewID]reviewrules.State{},
		ReviewSpends: map[drover.ReviewID]budget.Spend{},
		Totals:       map[TotalKey]budget.Total{},
		Schedules:    map[string]*schedulerules.State{},
		Tasks:        map[string]taskrules.State{},
		Issues:       map[string]issuerules.State{},
		FleetChanges: FleetChanges{DaysSeen: map[AccountDay]budget.Total{}, TotalsSeen: map[TotalKey]budget.Total{}},
	}
}

// Empty reports whether a commit would have nothing to write.
func (c *Changes) Empty() bool {
	return len(c.Sessions)+len(c.Messages)+len(c.Holds)+len(c.Tokens)+len(c.Days)+len(c.Reviews)+len(c.ReviewSpends)+
		len(c.Schedules)+len(c.Outbox)+len(c.Chat)+len(c.Transitions)+len(c.Windows)+len(c.Dismissals)+len(c.Events)+
		len(c.Tasks)+len(c.Issues)+len(c.Totals)+len(c.Standings)+len(c.Jobs) == 0 && c.Settings == nil && (c.Tx == nil || !c.Tx.written)
}

// Commit returns once the changes are on disk. It ends their transaction, or if they have
// none makes one.
func (s *Store) Commit(ctx context.Context, changes *Changes) (err error) {
	if changes.Tx == nil {
		if changes.Tx, err = s.Begin(ctx, true); err != nil {
			return err
		}
		defer func() { changes.Tx = nil }()
	}
	defer changes.Tx.Rollback()
	switch t := changes.Tx; {
	case t.wantsLock:
		return ErrNeedsLock
	case !changes.Empty():
		return s.commit(t, changes, changes.write)
	case changes.Answers && !t.locked:
		return s.commit(t, changes, nil)
	}
	return nil
}

func (c *Changes) write(ctx context.Context, tx *sql.Tx) error {
	for _, write := range []func(context.Context, *sql.Tx, *Changes) error{
		writeSessions, writeMessages, writeContents, writeHolds, writeSettings,
		writeTokens, writeApprovals, writeReviews, writeSchedules, writeTasks, writeIssues, writeOutbox, writeChat, writeRecap,
	} {
		if err := write(ctx, tx, c); err != nil {
			return err
		}
	}
	return c.Tx.Store.writeEvents(ctx, tx, c.Events)
}

const (
	insertSession = `INSERT INTO sessions (name, busy, paused, continues, updated_at, record, host, review) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`
	insertMessage = `INSERT INTO messages (id, session, position, outcome, created_at, reported_at, record) VALUES ($1, $2, $3, $4, $5, $6, $7)`
)

// writeSessions fails if another host has taken a new session's name meanwhile.
func writeSessions(ctx context.Context, tx *sql.Tx, changes *Changes) (err error) {
	for name, state := range changes.Sessions {
		row := []any{name, state.Busy(), state.Paused() || state.Attached, state.Continues, changes.At.UnixMicro(), jsonOf(&state).once(), state.Host, string(state.Role.Review)}
		done := changes.Opened[name]
		if done {
			_, err = tx.ExecContext(ctx, insertSession, row...)
		} else {
			// Setting a column rewrites its indexes even if it stays the same, as these do throughout a turn.
			done, err = changes.Tx.Store.tryUpdate(ctx, tx,
				`UPDATE sessions SET updated_at = $5, record = $6, host = $7 WHERE name = $1 AND busy = $2 AND paused = $3 AND continues = $4`, row[:7]...)
		}
		if !done && err == nil {
			_, err = tx.ExecContext(ctx, insertSession+` ON CONFLICT (name) DO UPDATE SET busy = excluded.busy, paused = excluded.paused,
				continues = excluded.continues, updated_at = excluded.updated_at, record = excluded.record, host = excluded.host`, row...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeMessages fails if a message's stored outcome would change, or another host has taken a new one's id.
func writeMessages(ctx context.Context, tx *sql.Tx, changes *Changes) (err error) {
	for id, message := range changes.Messages {
		record := jsonOf(message).once()
		row := []any{
			string(id), message.Session, message.Position,
			sql.NullString{String: string(message.Outcome), Valid: !message.Open()},
			message.CreatedAt.UnixMicro(), reportedAt(message), record,
		}
		_, done := changes.Contents[id]
		if done {
			_, err = tx.ExecContext(ctx, insertMessage, row...)
		} else if message.Open() {
			done, err = changes.Tx.Store.tryUpdate(ctx, tx, `UPDATE messages SET record = $2 WHERE id = $1 AND outcome IS NULL`, string(id), record)
		}
		if !done && err == nil {
			err = changes.Tx.Store.mustWrite(ctx, tx, "message "+string(id)+" already has another outcome", insertMessage+`
				ON CONFLICT (id) DO UPDATE SET outcome = excluded.outcome, reported_at = excluded.reported_at, record = excluded.record
				WHERE messages.outcome IS NULL OR messages.outcome = excluded.outcome`, row...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeContents(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for id, content := range changes.Contents {
		_, err := tx.ExecContext(ctx, `INSERT INTO contents (message, digest, prompt) VALUES ($1, $2, $3)`,
			string(id), content.Digest, []byte(content.Prompt))
		if err != nil {
			return err
		}
		for ordinal, attachment := range content.Attachments {
			_, err := tx.ExecContext(ctx,
				`INSERT INTO attachments (message, ordinal, name, media_type, data) VALUES ($1, $2, $3, $4, $5)`,
				string(id), ordinal, attachment.Name, attachment.MediaType, attachment.Data)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func writeHolds(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for name, hold := range changes.Holds {
		var err error
		if hold.Any() {
			_, err = tx.ExecContext(ctx, `
				INSERT INTO holds (account, record) VALUES ($1, $2)
				ON CONFLICT (account) DO UPDATE SET record = excluded.record`, name, jsonOf(&hold))
		} else {
			_, err = tx.ExecContext(ctx, `DELETE FROM holds WHERE account = $1`, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func writeSettings(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	if changes.Settings == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO settings (name, record) VALUES ('continue', $1)
		ON CONFLICT (name) DO UPDATE SET record = excluded.record`, jsonOf(changes.Settings))
	return err
}
