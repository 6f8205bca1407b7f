package worktree

import (
	"os"
	"path/filepath"
	"time"

	"github.com/drover-sh/drover/internal/sys/home"
)

// KeptFor is how long the files of a removed checkout are kept.
const KeptFor = 14 * 24 * time.Hour

// KeptDir is the folder for the files of a checkout that no commit has. The time at which
// its owner was made tells it from an earlier one of the same name.
func KeptDir(h home.Home, name string, created time.Time) string {
	return filepath.Join(h.Kept(), name+created.UTC().Format("-20060102-150405"))
}

// SweepKept removes the kept files whose time is up. What it cannot remove is left for the next time.
func SweepKept(h home.Home, now time.Time) {
	dirs, _ := os.ReadDir(h.Kept())
	for _, dir := range dirs {
		if info, err := dir.Info(); err == nil && now.Sub(info.ModTime()) > KeptFor {
			_ = os.RemoveAll(filepath.Join(h.Kept(), dir.Name()))
		}
	}
}
