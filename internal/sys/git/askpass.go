package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/proc"
)

// askLimit is ample for a script or a keyring, and too short for a person.
const askLimit = 10 * time.Second

const (
	askedInVain = "the askpass program gave no answer"
	// askScript runs the program in a variable, and ends git's process group if that takes too long.
	askScript = `#!/bin/sh
(command -p sleep "$DROVER_ASK_SECONDS" 2>/dev/null && echo '` + askedInVain + `' >&2 && kill 0) >/dev/null &
"$%s" "$@"
status=$?
kill $!
exit $status
`
)

// noPrompts leaves git and ssh no way to ask. They have no terminal either.
var noPrompts = []string{"GIT_ASKPASS=", "SSH_ASKPASS=false", "SSH_ASKPASS_REQUIRE=never"}

// prompts returns the variables that keep a command from waiting for a person. One that
// logs in may still ask a program, as CI systems have it do.
func (r *Repo) prompts(ctx context.Context, c command) ([]string, error) {
	if c.access != reachesRemote {
		return noPrompts, nil
	}
	configured, err := r.run(ctx, command{args: []string{"config", "--type=path", "--default=", "core.askPass"}})
	if err != nil {
		return nil, err
	}
	given := proc.Spec{Env: r.env}
	forSSH := given.Getenv("SSH_ASKPASS")
	forGit := cmp.Or(given.Getenv("GIT_ASKPASS"), strings.TrimSuffix(configured, "\n"), forSSH)

	env := append([]string{fmt.Sprint("DROVER_ASK_SECONDS=", int(cmp.Or(c.askLimit, askLimit).Seconds()))}, noPrompts...)
	if forSSH != "" {
		env = append(env, "SSH_ASKPASS_REQUIRE="+given.Getenv("SSH_ASKPASS_REQUIRE"))
	}
	for variable, program := range map[string]string{"GIT_ASKPASS": forGit, "SSH_ASKPASS": forSSH} {
		if program == "" {
			continue
		}
		script, err := r.writeAskScript(ctx, "DROVER_"+variable)
		if err != nil {
			return nil, diskError("prepare git's login", err)
		}
		env = append(env, variable+"="+script, "DROVER_"+variable+"="+program)
	}
	return env, nil
}

// writeAskScript puts the script in drover's state, since it runs unconfined and no agent can write there.
func (r *Repo) writeAskScript(ctx context.Context, variable string) (string, error) {
	dir, name, script := filepath.Join(r.sandbox.Home().Dir, "askpass"), strings.ToLower(variable), fmt.Sprintf(askScript, variable)
	unlock, err := lock(ctx, dir)
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(dir, name)
	if readLine(path)+"\n" == script {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	return path, errors.Join(replaceFile(root, name, 0o700, strings.NewReader(script)), root.Close())
}
