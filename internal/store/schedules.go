package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

// Schedule reads one schedule.
func (s *Store) Schedule(ctx context.Context, name string) (schedulerules.State, error) {
	return first(collect(ctx, s.readers, scheduleColumns, `SELECT record, revision FROM schedules WHERE name = $1`, name))
}

// Schedules reads all the schedules, ordered by name.
func (s *Store) Schedules(ctx context.Context) ([]schedulerules.State, error) {
	return collect(ctx, s.readers, scheduleColumns, `SELECT record, revision FROM schedules ORDER BY name`)
}

func scheduleColumns(state *schedulerules.State) []any { return []any{jsonOf(state), &state.Revision} }

// ScheduleRequest reads what a schedule's runs send.
func (s *Store) ScheduleRequest(ctx context.Context, name string) (drover.Request, error) {
	return first(collect(ctx, s.readers, wholeRecord[drover.Request], `SELECT record FROM schedule_requests WHERE schedule = $1`, name))
}

func writeSchedules(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for name, state := range changes.Schedules {
		var err error
		switch {
		case state == nil:
			_, err = tx.ExecContext(ctx, `DELETE FROM schedules WHERE name = $1`, name)
		case state.Revision == 0:
			err = insertSchedule(ctx, tx, state)
		default:
			err = updateSchedule(ctx, tx, state)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func insertSchedule(ctx context.Context, tx *sql.Tx, state *schedulerules.State) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO schedules (name, revision, record) VALUES ($1, 1, $2)`, state.Name, jsonOf(state))
	if err == nil {
		_, err = tx.ExecContext(ctx, `INSERT INTO schedule_requests (schedule, record) VALUES ($1, $2)`, state.Name, jsonOf(state.Request))
	}
	return err
}

// updateSchedule refuses a step from a state that is no longer the stored one,
// and with it the message that the step would send.
func updateSchedule(ctx context.Context, tx *sql.Tx, state *schedulerules.State) error {
	result, err := tx.ExecContext(ctx, `UPDATE schedules SET revision = revision + 1, record = $1 WHERE name = $2 AND revision = $3`,
		jsonOf(state), state.Name, state.Revision)
	if err != nil {
		return err
	}
	written, err := result.RowsAffected()
	if err == nil && written == 0 {
		err = fmt.Errorf("schedule %s has changed since it was read", state.Name)
	}
	return err
}
