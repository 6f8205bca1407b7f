package sandbox

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/testtool"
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
	writeSettings(t, b.CodexConfig(), fmt.Sprintf(codexConfig, baseURL))
	return b.Env("CODEX_HOME="+b.CodexHome(), "MOCK_API_KEY="+CodexKey)
}

// CodexHome is the folder of Codex's settings, login and threads.
func (b Box) CodexHome() string { return filepath.Join(b.Home, "codex") }

// CodexConfig is the path of config.toml. Lines that are appended to it belong
// to the provider, as stream_max_retries does.
func (b Box) CodexConfig() string { return filepath.Join(b.CodexHome(), "config.toml") }

// Codex returns the full path of the pinned Codex's native binary.
func Codex(t testing.TB) string {
	t.Helper()
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	target := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] +
		map[string]string{"linux": "-unknown-linux-musl", "darwin": "-apple-darwin"}[runtime.GOOS]
	return testtool.Need(t, pinned("@openai/codex-"+platform+"/vendor/"+target+"/bin/codex"))
}
