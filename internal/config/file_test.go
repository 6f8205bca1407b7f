package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/config"
)

func TestLoadFollowsTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.toml")
	// Every version has the same modification time, and most the same size.
	write := func(source string) func() error {
		return func() error {
			if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
				return err
			}
			return os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0))
		}
	}
	remove := func() error { return os.Remove(path) }

	file := config.NewFile(path)
	for _, step := range []struct {
		name     string
		change   func() error
		parallel int
		problem  string
	}{
		{"wrong from the start", write("max_parallel = 0"), 4, ":1: max_parallel must be"},
		{"mended", write("max_parallel = 1"), 1, ""},
		{"changed", write("max_parallel = 2"), 2, ""},
		{"broken", write("max_parallex = 3"), 2, ":1: unknown key"},
		{"huge", write(strings.Repeat("#\n", 1<<20)), 2, ": a config file can be at most 1 MiB"},
		{"removed", remove, 4, ""},
		{"a pipe", func() error { return syscall.Mkfifo(path, 0o600) }, 4, ": this is not a regular file"},
	} {
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		var loaders sync.WaitGroup
		for range 3 {
			loaders.Go(func() {
				got, err := file.Load()
				if got.MaxParallel != step.parallel || (err != nil) != (step.problem != "") ||
					err != nil && !strings.HasPrefix(err.Error(), path+step.problem) {
					t.Errorf("%s: got %d, %v; want %d, %q", step.name, got.MaxParallel, err, step.parallel, step.problem)
				}
			})
		}
		loaders.Wait()
	}
}
