package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// CodexKey is the made-up key that the model API receives from Codex.
const CodexKey = "sk-made-up"

// The model is one that calls its tools directly, not from JavaScript. The
// provider's table comes last, so that a test can append to it.
const codexConfig = `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
cli_auth_credentials_store = "file"
web_search = "disabled"
allow_login_shell = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
`

// CodexEnv writes [Box.CodexConfig] and returns a whole environment in which
// Codex talks to the API at baseURL and to nothing else.
func (b Box) CodexEnv(t testing.TB, baseURL string) []string {
	t.Helper()
	must(t, os.MkdirAll(b.CodexHome(), 0o700))
	must(t, os.WriteFile(b.CodexConfig(), fmt.Appendf(nil, codexConfig, baseURL), 0o600))
	return b.Env("CODEX_HOME="+b.CodexHome(), "MOCK_API_KEY="+CodexKey)
}

// CodexHome is the folder of Codex's settings, login and threads.
func (b Box) CodexHome() string { return filepath.Join(b.Home, "codex") }

// CodexConfig is the path of config.toml. Lines that are appended to it belong
// to the provider, as stream_max_retries does.
func (b Box) CodexConfig() string { return filepath.Join(b.CodexHome(), "config.toml") }

// Codex returns the full path of the pinned Codex's native binary. If that is
// not installed it skips the test, or in CI fails it.
func Codex(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	must(t, err)
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	paths, err := filepath.Glob(filepath.Join(root, "e2e/agents/node_modules/@openai/codex-"+platform, "vendor/*/bin/codex"))
	must(t, err)
	if len(paths) > 0 {
		return paths[0]
	}
	const missing = "the pinned Codex is not installed: run make test"
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}
