package git

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/home"
)

func TestOnlyTheScratchOfAHomesDeadProcessesIsSwept(t *testing.T) {
	ours, other := home.Home{Dir: t.TempDir()}, home.Home{Dir: t.TempDir()}
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	ended := exec.Command("true")
	assert.NoError(t, ended.Run())
	folder := func(h home.Home, pid int) string {
		dir := filepath.Join(tmp, fmt.Sprintf("%s%d-1", scratchPrefix(h), pid))
		assert.NoError(t, os.Mkdir(dir, 0o700))
		return dir
	}
	dead, live, foreign := folder(ours, ended.Process.Pid), folder(ours, os.Getpid()), folder(other, ended.Process.Pid)
	assert.NoError(t, os.WriteFile(filepath.Join(dead, "index"), nil, 0o600))
	assert.NoError(t, SweepScratch(ours))
	assert.Equal(t, []bool{false, true, true}, []bool{exists(dead), exists(live), exists(foreign)})
}
