package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

// A Login is a made-up credential. Its value is what the model API receives.
type Login string

// The ways for Claude Code to pay. Only a subscription has usage limits.
const (
	NoLogin      Login = ""
	APIKey       Login = "sk-ant-api03-made-up"
	Subscription Login = "sk-ant-oat01-made-up"
)

// ClaudeEnv returns a whole environment in which Claude Code talks to the API
// at baseURL and to nothing else.
func (b Box) ClaudeEnv(baseURL string, login Login) []string {
	env := b.Env(
		"ANTHROPIC_BASE_URL="+baseURL,
		// A folder other than the default also keeps it from the login in macOS's keychain.
		"CLAUDE_CONFIG_DIR="+b.ClaudeConfig(),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1",
		"DISABLE_ERROR_REPORTING=1",
		"DISABLE_AUTOUPDATER=1",
	)
	switch login {
	case NoLogin:
		return env
	case Subscription:
		return append(env, "CLAUDE_CODE_OAUTH_TOKEN="+string(login))
	default:
		return append(env, "ANTHROPIC_API_KEY="+string(login))
	}
}

// ClaudeConfig is the folder of Claude Code's settings and transcripts.
func (b Box) ClaudeConfig() string { return filepath.Join(b.Home, "claude") }

// Claude returns the full path of the pinned Claude Code. If that is not
// installed it skips the test, or in CI fails it.
func Claude(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	assert.NoError(t, err)
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for _, libc := range []string{"", "-musl"} {
		path := filepath.Join(root, "e2e/agents/node_modules/@anthropic-ai/claude-code-"+platform+libc, "claude")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	const missing = "the pinned Claude Code is not installed: run make test"
	if os.Getenv("CI") == "true" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

var moduleRoot = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the test does not run inside the module")
})
