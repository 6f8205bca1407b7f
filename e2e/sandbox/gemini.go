package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/testtool"
)

// GeminiKey is the made-up key that the model API receives from Gemini CLI.
const GeminiKey = "made-up-gemini-key"

// geminiSettings name a model, without which a side call chooses one each turn.
const geminiSettings = `{
	"model": {"name": "gemini-2.5-pro"},
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"privacy": {"usageStatisticsEnabled": false},
	"telemetry": {"enabled": false},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}`

// GeminiEnv returns a whole environment in which Gemini CLI talks to the API at
// baseURL and to nothing else. It trusts the folder Work and what is below it.
func (b Box) GeminiEnv(t testing.TB, baseURL string) []string {
	t.Helper()
	node := testtool.Need(t, "node")
	// No test runs long enough for V8's optimizer to earn back its time.
	quick := fmt.Sprintf("#!/bin/sh\nexec '%s' --no-opt --no-wasm-tier-up --no-wasm-dynamic-tiering \"$@\"\n", node)
	assert.NoError(t, writeProgram(filepath.Join(b.Bin, "node"), quick))
	trusted, err := json.Marshal(map[string]string{b.Work: "TRUST_FOLDER"})
	assert.NoError(t, err)
	writeSettings(t, filepath.Join(b.GeminiConfig(), "settings.json"), geminiSettings)
	writeSettings(t, filepath.Join(b.GeminiConfig(), "trustedFolders.json"), string(trusted))
	return b.Env("GEMINI_API_KEY="+GeminiKey, "GOOGLE_GEMINI_BASE_URL="+baseURL)
}

// GeminiConfig is the folder of Gemini CLI's settings and conversations.
func (b Box) GeminiConfig() string { return filepath.Join(b.Home, ".gemini") }

// Gemini returns the full path of the pinned Gemini CLI, a script for the node
// that [Box.GeminiEnv] provides.
func Gemini(t testing.TB) string {
	t.Helper()
	return testtool.Need(t, pinned("@google/gemini-cli/bundle/gemini.js"))
}

// writeProgram keeps a parallel test from forking meanwhile, since a child that
// held the file open would make it fail to run.
func writeProgram(path, script string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(script), 0o700)
}

func writeSettings(t testing.TB, path, content string) {
	t.Helper()
	assert.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	assert.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
