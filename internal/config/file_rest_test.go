package config

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestAFileAtRestIsNotReadButItsChangesShow(t *testing.T) {
	path, later := filepath.Join(t.TempDir(), "config.toml"), time.Now().Add(time.Hour)
	synctest.Test(t, func(t *testing.T) {
		f := NewFile(path)
		loads := func(content string, want int, rests bool) {
			t.Helper()
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			for range 2 {
				if cfg, err := f.Load(); err != nil || cfg.MaxParallel != want || (f.restful != fileLook{}) != rests {
					t.Fatalf("%q gives %d and %v, and the look %v", content, cfg.MaxParallel, err, f.restful)
				}
			}
		}
		loads("max_parallel = 1", 1, false)
		loads("max_parallel = 2", 2, false)
		time.Sleep(time.Until(later))
		loads("max_parallel = 30", 30, true)
		loads("max_parallel = 400", 400, true)
	})
}
