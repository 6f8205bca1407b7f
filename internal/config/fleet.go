package config

import (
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

func defaultFleet() Fleet { return Fleet{Lease: 30 * time.Second} }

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
	if name, ok := e.child("name"); ok {
		if err := placement.CheckName(f.Name); err != nil {
			return name.errorf("%s: %v", name, err)
		}
	}
	if labels, ok := e.child("labels"); ok {
		if err := placement.CheckOwnLabels(f.Labels); err != nil {
			return labels.errorf("%s: %v", labels, err)
		}
	}
	return nil
}
