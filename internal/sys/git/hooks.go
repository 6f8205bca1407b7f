package git

import (
	"context"
	"os"
	"strings"
	"sync"
)

// hooksOff turns off the hooks in a folder, and those that the config names for
// each event that a command of drover's can cause.
func hooksOff() []string {
	config := []string{"core.hooksPath=/dev/null"}
	for _, event := range []string{
		"commit-msg", "post-checkout", "post-commit", "post-index-change", "post-merge", "post-rewrite", "pre-auto-gc",
		"pre-commit", "pre-merge-commit", "pre-push", "prepare-commit-msg", "reference-transaction",
	} {
		config = append(config, "hook."+event+".enabled=false")
	}
	return config
}

const offVariable = "DROVER_GIT_OFF"

// namedHooksOff returns options for git 2.54, which has hooks in its config, and can turn them off only by name.
func (r *Repo) namedHooksOff(ctx context.Context, c command) (options []string, err error) {
	if c.access == readOnly && len(c.write) == 0 || !strings.HasPrefix(r.version(ctx), "git version 2.54.") {
		return nil, nil
	}
	hooks, err := r.settings(ctx, `^hook\..*\.event$`)
	for _, hook := range hooks {
		options = append(options, "--config-env="+strings.TrimSuffix(hook.name, "event")+"enabled="+offVariable) // Unlike -c, it takes any name.
	}
	return options, err
}

// versions has what each git said of itself. An upgrade changes the time of its file.
var versions sync.Map

func (r *Repo) version(ctx context.Context) string {
	key := r.program
	if info, err := os.Stat(r.program); err == nil {
		key += info.ModTime().String()
	}
	if known, ok := versions.Load(key); ok {
		return known.(string)
	}
	anywhere := Repo{Root: "/", program: r.program, env: r.env, sandbox: r.sandbox}
	version, err := anywhere.ask(ctx, "version")
	if err == nil { // Otherwise the command that follows fails too.
		versions.Store(key, version)
	}
	return version
}
