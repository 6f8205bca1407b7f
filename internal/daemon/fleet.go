package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/drover-sh/drover/internal/cluster"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/ops/manager"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/sys/durable"
	"github.com/drover-sh/drover/internal/sys/home"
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
	known := HostOf(h)
	settings := config.Fleet{
		Database: cmp.Or(flags.Database, file.Database),
		Name:     cmp.Or(flags.Name, file.Name, known, machine), Labels: flags.Labels, Lease: cmp.Or(flags.Lease, file.Lease),
	}
	if settings.Labels == nil {
		settings.Labels = file.Labels
	}
	switch {
	case settings.Database == "" && (flags.Name != "" || flags.Labels != nil || flags.Lease != 0):
		return settings, errors.New("--name, --label and --lease are for a host in a fleet; add --database URL")
	case settings.Database == "":
		return config.Fleet{}, nil
	case known != "" && known != settings.Name:
		return settings, fmt.Errorf("%s is host %s, whose sessions would wait for it in vain; keep that name, or drain and retire it and then remove %s",
			h.Dir, known, h.FleetMark())
	case settings.Lease < config.MinLease || settings.Lease > config.MaxLease:
		return settings, fmt.Errorf("--lease %s is out of range; use %s to 1h", settings.Lease, config.MinLease)
	}
	_, urlErr := cluster.DatabaseOf(settings).Address()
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
