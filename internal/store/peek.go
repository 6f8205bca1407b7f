package store

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/drover-sh/drover"
)

// PeekContinueSettings reads the settings of a database that no daemon serves,
// without creating or changing it. A daemon may start meanwhile.
func PeekContinueSettings(ctx context.Context, path string) (drover.ContinueSettings, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return defaultContinueSettings, nil
	}
	db, err := openPlain(path, "mode=ro")
	if err != nil {
		return drover.ContinueSettings{}, err
	}
	defer db.Close()
	return newStore(nil, db).ContinueSettings(ctx)
}
