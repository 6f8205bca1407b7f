package store

import (
	"context"
	"database/sql"
)

func writeTrail(context.Context, *sql.Tx, *Changes) error { return nil }
