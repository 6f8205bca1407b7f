package sandbox

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/testtool"
)

// OpenCodeKey is the made-up key that the model API receives from OpenCode.
const OpenCodeKey = "made-up-opencode-key"

// openCodeSettings offer mock/usual and mock/other, at $3 for a million tokens
// of input and $15 for a million of output.
const openCodeSettings = `{
	"autoupdate": false,
	"share": "disabled",
	"model": "mock/usual",
	"small_model": "mock/usual",
	"enabled_providers": ["mock"],
	"provider": {"mock": {
		"npm": "@ai-sdk/anthropic",
		"options": {"baseURL": %q, "apiKey": %q},
		"models": {"usual": %[3]s, "other": %[3]s}
	}}
}`

const openCodeModel = `{
	"limit": {"context": 200000, "output": 8000},
	"cost": {"input": 3, "output": 15},
	"modalities": {"input": ["text", "image", "pdf"], "output": ["text"]}
}`

// OpenCodeEnv returns a whole environment in which OpenCode talks to the API at
// baseURL and to nothing else.
func (b Box) OpenCodeEnv(t testing.TB, baseURL string) []string {
	t.Helper()
	writeSettings(t, filepath.Join(b.OpenCodeConfig(), "opencode.json"),
		fmt.Sprintf(openCodeSettings, baseURL+"/v1", OpenCodeKey, openCodeModel))
	return b.Env(
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		// It would install its plugin library into each folder of settings.
		"npm_config_offline=true",
	)
}

// OpenCodeConfig is the folder of OpenCode's settings.
func (b Box) OpenCodeConfig() string { return filepath.Join(b.Home, ".config", "opencode") }

// OpenCode returns the full path of the pinned OpenCode.
func OpenCode(t testing.TB) string {
	t.Helper()
	build := "opencode-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return testtool.Need(t, pinned(build+"/bin/opencode"), pinned(build+"-musl/bin/opencode"))
}
