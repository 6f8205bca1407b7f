package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestBoxInheritsNothing(t *testing.T) {
	installed := t.TempDir()
	assert.NoError(t, os.WriteFile(filepath.Join(installed, "claude"), []byte("#!/bin/sh\n"), 0o700))
	t.Setenv("PATH", installed+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "inherited")

	box := New(t)
	shell := exec.Command(filepath.Join(box.Bin, "sh"), "-c", "command -v claude; env")
	shell.Env = box.ClaudeEnv("http://127.0.0.1:1", APIKey)
	output, err := shell.Output()
	assert.NoError(t, err)
	if got := string(output); strings.Contains(got, installed) || strings.Contains(got, "inherited") || !strings.Contains(got, "HOME="+box.Home) {
		t.Errorf("a shell in the box sees:\n%s", got)
	}
}
