package config

import (
	"cmp"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/placement"
)

// DatabaseVariable may hold the URL of a fleet's database.
const DatabaseVariable = "DROVER_DATABASE"

// The bounds of a lease. The shortest still leaves agents the time to end.
const (
	MinLease = 5 * time.Second
	MaxLease = time.Hour
)

// Fleet makes the daemon one host of several. It is read only as the daemon starts.
type Fleet struct {
	// Database is a PostgreSQL URL. Without one, the rest does nothing.
	Database string
	Name     string
	Labels   drover.Labels
	Lease    time.Duration
}

func (f *Fleet) keys() table {
	return table{
		"database": secretText(&f.Database, `a URL in quotes, such as "postgres://drover@db/drover"`),
		"name":     word(&f.Name),
		"labels":   environment((*map[string]string)(&f.Labels)),
		"lease":    duration(&f.Lease, MinLease, MaxLease),
	}
}

// secretText never shows what it refuses.
func secretText(into *string, want string) value {
	return func(e entry) error {
		if *into, _ = e.value.(string); *into == "" {
			return e.mustBe(want, false)
		}
		return nil
	}
}

func (f *Fleet) settle(e entry) error {
	return cmp.Or(e.blame("name", placement.CheckName(f.Name)), e.blame("labels", placement.CheckOwnLabels(f.Labels)))
}
