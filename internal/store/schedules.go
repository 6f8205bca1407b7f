package store

import (
	"context"
	"database/sql"
)

func writeSchedules(context.Context, *sql.Tx, *Changes) error { return nil }
