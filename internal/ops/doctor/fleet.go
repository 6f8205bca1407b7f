package doctor

import (
	"context"
	"os"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/cluster"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/daemon"
	"github.com/drover-sh/drover/internal/sys/home"
)

// A Fleet is what a check found out about a host's way to its database.
type Fleet struct {
	Host    string              `json:"host"`
	Problem drover.OptionalText `json:"problem"`
}

// CheckFleet asks the daemon if one runs, and otherwise tries what `drover serve` would.
// It returns nil for a machine that works alone.
func CheckFleet(ctx context.Context, h home.Home, file config.Fleet, client *drover.Client, running drover.Daemon) *Fleet {
	name, err := running.Host, error(nil)
	if name != "" {
		_, err = client.Hosts(ctx)
	} else if !running.Running {
		name, err = tryDatabase(ctx, h, file)
	}
	switch {
	case err != nil:
		return &Fleet{name, drover.OptionalText(err.Error())}
	case name != "":
		return &Fleet{Host: name}
	}
	return nil
}

func tryDatabase(ctx context.Context, h home.Home, file config.Fleet) (name string, err error) {
	settings, err := daemon.FleetSettings(h, file, config.Fleet{Database: os.Getenv(config.DatabaseVariable)})
	switch {
	case err != nil:
		return settings.Name, err
	case settings.Database == "":
		return daemon.HostOf(h), daemon.CheckAlone(h)
	}
	if err := cluster.DatabaseOf(settings).Check(ctx); err != nil {
		return settings.Name, cluster.Explain(settings, err)
	}
	return settings.Name, nil
}
