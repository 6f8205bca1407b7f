package sandbox

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/testtool"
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

// Claude returns the full path of the pinned Claude Code.
func Claude(t testing.TB) string {
	t.Helper()
	build := "@anthropic-ai/claude-code-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	return testtool.Need(t, pinned(build+"/claude"), pinned(build+"-musl/claude"))
}

// pinned returns the full path of a file that npm installs.
func pinned(path string) string { return filepath.Join(testtool.Root, "e2e/agents/node_modules", path) }
