package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/backup"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/durable"
	"github.com/drover-sh/drover/internal/fleet"
	"github.com/drover-sh/drover/internal/home"
	"github.com/drover-sh/drover/internal/keys"
	"github.com/drover-sh/drover/internal/manager"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/store"
)

func (d *daemon) inFleet() bool { return d.Fleet.Database != "" }

func (d *daemon) fleetSettings() (config.Fleet, error) {
	if d.ephemeral {
		return config.Fleet{}, nil
	}
	cfg, _ := d.config.Load() // The daemon reports a bad file.
	settings, err := FleetSettings(d.Home, cfg.Fleet, d.Fleet)
	if err == nil && settings.Database == "" {
		err = CheckAlone(d.Home)
	}
	return settings, err
}

// CheckAlone refuses a host a store of its own, which would quietly take work that its fleet never sees.
func CheckAlone(h home.Home) error {
	if name := HostOf(h); name != "" {
		return fmt.Errorf("%s is host %s of a fleet; use `drover serve --database URL` or set fleet.database in %s, or to work alone remove %s",
			h.Dir, name, h.Config, h.FleetMark())
	}
	return nil
}

// FleetSettings lets each flag outrank the file, and checks the result.
func FleetSettings(h home.Home, file, flags config.Fleet) (config.Fleet, error) {
	machine, _ := os.Hostname() // Without one, the name is refused below.
	machine, _, _ = strings.Cut(machine, ".")
	settings := config.Fleet{
		Database: cmp.Or(flags.Database, file.Database),
		Name:     cmp.Or(flags.Name, file.Name, HostOf(h), machine), Labels: flags.Labels, Lease: cmp.Or(flags.Lease, file.Lease),
	}
	if settings.Labels == nil {
		settings.Labels = file.Labels
	}
	switch {
	case settings.Database == "" && (flags.Name != "" || flags.Labels != nil || flags.Lease != 0):
		return settings, errors.New("--name, --label and --lease are for a host in a fleet; add --database URL")
	case settings.Database == "":
		return config.Fleet{}, nil
	case HostOf(h) != "" && HostOf(h) != settings.Name:
		return settings, fmt.Errorf("%s is host %s, whose sessions would wait for it in vain; keep that name, or drain and retire it and then remove %s",
			h.Dir, HostOf(h), h.FleetMark())
	case settings.Lease < config.MinLease || settings.Lease > config.MaxLease:
		return settings, fmt.Errorf("--lease %s is out of range; use %s to 1h", settings.Lease, config.MinLease)
	}
	_, urlErr := fleet.DatabaseOf(settings).Address()
	return settings, cmp.Or(urlErr, placement.CheckName(settings.Name), placement.CheckOwnLabels(settings.Labels))
}

// HostOf returns the name under which a home last joined a fleet, if it has.
func HostOf(h home.Home) string {
	name, _ := os.ReadFile(h.FleetMark())
	return strings.TrimSpace(string(name))
}

// ComesBackAsHost reports whether a daemon that a command or a service starts finds a fleet's database.
func ComesBackAsHost(h home.Home) bool {
	cfg, _ := config.NewKeptFile(h.Config, h.GoodConfig()).Load() // It would go by the last good settings too.
	env, _ := manager.ReadEnv(h)
	return cfg.Fleet.Database != "" || env[config.DatabaseVariable] != ""
}

func markAsHost(h home.Home, name string) error {
	if HostOf(h) == name {
		return nil
	}
	return durable.WriteFile(h.FleetMark(), []byte(name+"\n"))
}

// Imported says what [Import] has copied.
type Imported struct {
	Host     string `json:"host"`
	Database string `json:"database"`
	Sessions int64  `json:"sessions"`
	Messages int64  `json:"messages"`
	Events   int64  `json:"events"`
}

// Import copies a home's store and keys into an empty database, and makes the home a
// host there. The caller must keep daemons out.
func Import(ctx context.Context, h home.Home, cfg config.Config, settings config.Fleet) (Imported, error) {
	if _, err := os.Stat(h.Store()); errors.Is(err, fs.ErrNotExist) {
		return Imported{}, fmt.Errorf("%s has no store to copy; `drover serve --database URL` begins a fleet afresh", h.Dir)
	} else if name := HostOf(h); name != "" {
		return Imported{}, fmt.Errorf("%s is host %s of a fleet, so its own store is out of date and its work might run twice; to copy it all the same, remove %s",
			h.Dir, name, h.FleetMark())
	}
	from, err := store.Open(ctx, h.Store())
	if err != nil {
		return Imported{}, startError("cannot open "+h.Store(), err)
	}
	defer from.Close()
	if err := backup.Settle(ctx, from, time.Now(), slog.New(slog.DiscardHandler)); err != nil {
		return Imported{}, startError("cannot open "+h.Store(), err)
	}
	signing := map[string][]byte{}
	for _, purpose := range []string{keys.Audit, keys.Token} {
		if pem, err := keys.At(h.Keys(), purpose).Stored(); err != nil {
			return Imported{}, err
		} else if pem != nil {
			signing[purpose] = pem
		}
	}

	to, err := store.OpenPostgres(ctx, fleet.DatabaseOf(settings))
	if err != nil {
		return Imported{}, fleet.Explain(settings, err)
	}
	defer to.Close()
	// The mark comes first, or a crash could leave the work open in both.
	if err := markAsHost(h, settings.Name); err != nil {
		return Imported{}, err
	}
	rows, err := to.Fleet().Import(ctx, from, signing, fleet.ProfileOf(settings, cfg, os.Environ()))
	if errors.Is(err, store.ErrInDoubt) {
		return Imported{}, fmt.Errorf("%w; if `SELECT name FROM hosts` finds nothing there, remove %s and import again", err, h.FleetMark())
	} else if err != nil {
		return Imported{}, errors.Join(fleet.Explain(settings, err), os.Remove(h.FleetMark()))
	}
	address, err := fleet.DatabaseOf(settings).Address()
	return Imported{Host: settings.Name, Database: address, Sessions: rows["sessions"], Messages: rows["messages"], Events: rows["events"]}, err
}
