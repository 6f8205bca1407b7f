package store

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

// PeekContinueSettings reads the settings of a database that no daemon serves,
// without creating or changing it. A daemon may start meanwhile.
func PeekContinueSettings(ctx context.Context, path string) (drover.ContinueSettings, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return drover.ContinueSettings{Enabled: true, Limit: recovery.DefaultLimit}, nil
	}
	db, err := openPlain(path, "mode=ro")
	if err != nil {
		return drover.ContinueSettings{}, err
	}
	defer db.Close()
	return (&Store{readers: readers{db}}).ContinueSettings(ctx)
}
