package logfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/internal/ops/logfile"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// open returns a log of two lines a file, and a stand-in for stderr that follows it.
func open(t *testing.T, path string) (*logfile.File, *os.File) {
	t.Helper()
	stderr, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	assert.NoError(t, err)
	log, err := logfile.Open(path, logfile.Limits{Size: 14, Old: 2}, int(stderr.Fd()))
	assert.NoError(t, err)
	t.Cleanup(func() { log.Close(); stderr.Close() })
	return log, stderr
}

func holds(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	assert.NoError(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		if info, _ := entry.Info(); info.Mode().IsRegular() {
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			assert.NoError(t, err)
			if got[entry.Name()] = string(data); info.Mode().Perm() != 0o600 {
				t.Errorf("%s has the mode %s", entry.Name(), info.Mode())
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRotationKeepsTheLatestFilesAndTakesStderrAlong(t *testing.T) {
	dir := t.TempDir()
	assert.NoError(t, os.WriteFile(filepath.Join(dir, "log"), []byte("line 0\n"), 0o644))
	log, stderr := open(t, filepath.Join(dir, "log"))
	holds(t, dir, map[string]string{"log": "line 0\n"})
	for n := 1; n <= 8; n++ {
		fmt.Fprintln(log, "line", n)
	}
	fmt.Fprintln(stderr, "panic!")
	holds(t, dir, map[string]string{"log": "line 8\npanic!\n", "log.1": "line 6\nline 7\n", "log.2": "line 4\nline 5\n"})

	fmt.Fprintln(log, "line 9")
	holds(t, dir, map[string]string{"log": "line 9\n", "log.1": "line 8\npanic!\n", "log.2": "line 6\nline 7\n"})
}

func TestADeletedLogComesBack(t *testing.T) {
	dir := t.TempDir()
	log, stderr := open(t, filepath.Join(dir, "log"))
	assert.NoError(t, os.Remove(filepath.Join(dir, "log")))
	fmt.Fprintln(log, "line 1")
	fmt.Fprintln(stderr, "panic!")
	holds(t, dir, map[string]string{"log": "line 1\npanic!\n"})
}

func TestALogThatCannotRotateStaysBounded(t *testing.T) {
	dir := t.TempDir()
	assert.NoError(t, os.Mkdir(filepath.Join(dir, "log.new"), 0o700))
	log, _ := open(t, filepath.Join(dir, "log"))
	for n := range 5 {
		fmt.Fprintln(log, "line", n)
	}
	holds(t, dir, map[string]string{"log": "line 4\n"})
}

func TestAFullDiskLosesOnlyItsLines(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("this system has no /dev/full")
	}
	dir := t.TempDir()
	assert.NoError(t, os.Symlink("/dev/full", filepath.Join(dir, "log")))
	log, _ := open(t, filepath.Join(dir, "log"))
	if _, err := fmt.Fprintln(log, "line 1"); err == nil {
		t.Error("the disk took the line")
	}
	assert.NoError(t, os.Remove(filepath.Join(dir, "log")))
	fmt.Fprintln(log, "line 2")
	holds(t, dir, map[string]string{"log": "line 2\n"})
}
