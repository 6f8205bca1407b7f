package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/drover-sh/drover/internal/sys/home"
)

// scratchPrefix begins the name of each temporary folder of a home. The id of the process that made it follows.
func scratchPrefix(h home.Home) string { return "drover-git-" + digest(locate("", h.Dir)) + "-" }

func (r *Repo) newScratch() (string, error) {
	dir, err := os.MkdirTemp("", fmt.Sprintf("%s%d-", scratchPrefix(r.sandbox.Home()), os.Getpid()))
	if err != nil {
		return "", fmt.Errorf("cannot make a temporary folder: %w; check TMPDIR and the free space", err)
	}
	return filepath.Abs(dir)
}

// SweepScratch removes the temporary folders that a home's killed processes have left.
func SweepScratch(h home.Home) error {
	entries, err := os.ReadDir(os.TempDir())
	prefix := scratchPrefix(h)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		owner, _, _ := strings.Cut(rest, "-")
		if pid, _ := strconv.Atoi(owner); ours && entry.IsDir() && pid > 0 && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			err = errors.Join(err, removeAll(filepath.Join(os.TempDir(), entry.Name())))
		}
	}
	return err
}
