package wire

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// commandPatience leaves time to unlock the keychain in which gh keeps its token.
const commandPatience = 30 * time.Second

// Getenv gives a variable's last value, as a process would see it.
func Getenv(env []string, name string) string {
	return strings.TrimSpace(proc.Spec{Env: env}.Getenv(name))
}

// IsToken reports whether a text can be sent in a header as a token.
func IsToken(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r > '~' })
}

// OutputOf runs a program from env's PATH. It returns nothing if that is missing or fails.
func OutputOf(ctx context.Context, env []string, name string, args ...string) string {
	ctx, cancel := context.WithTimeout(ctx, commandPatience)
	defer cancel()
	for _, dir := range filepath.SplitList(Getenv(env, "PATH")) {
		// A relative folder could be in the code under review.
		if !filepath.IsAbs(dir) {
			continue
		}
		program, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		cmd := exec.CommandContext(ctx, program, args...)
		cmd.Env, cmd.WaitDelay = env, time.Second
		out, err := cmd.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(out))
	}
	return ""
}
