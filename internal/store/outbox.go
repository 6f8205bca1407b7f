package store

import (
	"context"
	"database/sql"
)

// A Letter is one notification on its way to one target.
type Letter struct{}

func writeOutbox(context.Context, *sql.Tx, *Changes) error { return nil }
