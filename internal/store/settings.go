package store

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// Holds reads every hold, by account.
func (s *Store) Holds(ctx context.Context) (map[string]account.Holds, error) {
	type row struct {
		name string
		hold account.Holds
	}
	rows, err := collect(ctx, s.readers, func(r *row) []any { return []any{&r.name, jsonOf(&r.hold)} },
		`SELECT account, record FROM holds`)
	holds := make(map[string]account.Holds, len(rows))
	for _, r := range rows {
		holds[r.name] = r.hold
	}
	return holds, err
}

var defaultContinueSettings = drover.ContinueSettings{Enabled: true, Limit: recovery.DefaultLimit}

// ContinueSettings reads the stored settings, or the defaults.
func (s *Store) ContinueSettings(ctx context.Context) (drover.ContinueSettings, error) {
	settings, err := first(collect(ctx, s.readers, wholeRecord[drover.ContinueSettings],
		`SELECT record FROM settings WHERE name = 'continue'`))
	if errors.Is(err, ErrNotFound) {
		return defaultContinueSettings, nil
	}
	return settings, err
}
