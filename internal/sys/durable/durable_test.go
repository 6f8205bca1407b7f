package durable_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/durable"
)

func TestSweepRemovesOnlyWhatAKilledWriterLeft(t *testing.T) {
	dir := t.TempDir()
	assert.NoError(t, durable.WriteFile(filepath.Join(dir, "kept"), nil))
	assert.NoError(t, os.WriteFile(filepath.Join(dir, ".new-123"), nil, 0o600))
	assert.NoError(t, durable.Sweep(dir))
	assert.NoError(t, durable.Sweep(filepath.Join(dir, "missing")))
	assert.Equal(t, []string{"kept"}, assert.Must(fs.Glob(os.DirFS(dir), "*")))
}
