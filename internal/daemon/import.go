package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/drover-sh/drover/internal/auth/keys"
	"github.com/drover-sh/drover/internal/cluster"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/ops/backup"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/home"
)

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

	to, err := store.OpenPostgres(ctx, cluster.DatabaseOf(settings))
	if err != nil {
		return Imported{}, cluster.Explain(settings, err)
	}
	defer to.Store.Close()
	// The mark comes first, or a crash could leave the work open in both.
	if err := markAsHost(h, settings.Name); err != nil {
		return Imported{}, err
	}
	rows, err := to.Import(ctx, from, signing, cluster.ProfileOf(settings, cfg, os.Environ()))
	if errors.Is(err, store.ErrInDoubt) {
		return Imported{}, fmt.Errorf("%w; if `SELECT name FROM hosts` finds nothing there, remove %s and import again", err, h.FleetMark())
	} else if err != nil {
		return Imported{}, errors.Join(cluster.Explain(settings, err), os.Remove(h.FleetMark()))
	}
	address, err := cluster.DatabaseOf(settings).Address()
	return Imported{Host: settings.Name, Database: address, Sessions: rows["sessions"], Messages: rows["messages"], Events: rows["events"]}, err
}
