package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Task reads one task.
func (s *Store) Task(ctx context.Context, name string) (taskrules.State, error) {
	return first(collect(ctx, s.readers, taskColumns, `SELECT record, host FROM tasks WHERE name = $1`, name))
}

// Tasks reads the open tasks, and the others that have changed since a time.
func (s *Store) Tasks(ctx context.Context, since time.Time) ([]taskrules.State, error) {
	return collect(ctx, s.readers, taskColumns, `SELECT record, host FROM tasks WHERE name IN (
		SELECT name FROM tasks WHERE open UNION ALL SELECT name FROM tasks WHERE updated_at >= $1) ORDER BY name`, since.UnixMicro())
}

// LiveTasks reads the open tasks, except those that were given up with a retired host.
func (s *Store) LiveTasks(ctx context.Context) ([]taskrules.State, error) {
	return collect(ctx, s.readers, taskColumns, `SELECT record, host FROM tasks WHERE open AND host NOT IN (SELECT name FROM hosts WHERE retired) ORDER BY name`)
}

// TasksToObserve names a host's tasks that are open, have no row yet, or whose session has changed since that was written.
func (s *Store) TasksToObserve(ctx context.Context, host string) ([]string, error) {
	return collect(ctx, s.readers, oneColumn[string], `SELECT s.name FROM sessions s LEFT JOIN tasks t ON t.name = s.name
		WHERE s.host = $1 AND (t.open OR s.updated_at > t.updated_at OR t.name IS NULL AND s.record LIKE '%"worktree":{%') ORDER BY s.name`, host)
}

func taskColumns(state *taskrules.State) []any { return []any{jsonOf(state), &state.Host} }

func writeTasks(ctx context.Context, tx *sql.Tx, changes *Changes) error {
	for name, state := range changes.Tasks {
		// A task whose session was pruned meanwhile must not come back.
		_, err := tx.ExecContext(ctx, `
			INSERT INTO tasks (name, open, updated_at, record, host) SELECT name, $2, $3, $4, host FROM sessions WHERE name = $1
			ON CONFLICT (name) DO UPDATE SET open = excluded.open, updated_at = excluded.updated_at, record = excluded.record, host = excluded.host`,
			name, !state.Settled(), changes.At.UnixMicro(), jsonOf(&state))
		if err != nil {
			return err
		}
	}
	return nil
}
