package launch

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/sys/proc"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

const maxFileBytes = 1 << 20

// signIn points a plan at a named account. It refuses whenever some other login
// might pay instead.
func (p *Plan) signIn(name string, account config.Account) rejection.Cause {
	refuse := func(kind drover.RejectionKind, format string, args ...any) rejection.Cause {
		return rejection.Cause{Kind: kind, Detail: "account " + name + ": " + fmt.Sprintf(format, args...)}
	}
	login, keySource := p.Adapter.Traits().Login, cmp.Or(account.KeyEnv, account.KeyFile)
	switch {
	case account.ConfigDir != "" && login.DirVariable == "":
		return refuse(drover.RejectedManagedAccountUnsupported, "drover knows no way to give it a config_dir")
	case keySource != "" && login.KeyVariable == "":
		return refuse(drover.RejectedManagedAccountUnsupported, "drover knows no way to give it a key")
	}

	if account.ConfigDir != "" {
		if info, err := os.Stat(account.ConfigDir); err != nil || !info.IsDir() {
			return refuse(drover.RejectedNotSignedIn, "there is no folder %s for %s", account.ConfigDir, login.DirVariable)
		}
		p.Process.Env = append(p.Process.Env, login.DirVariable+"="+account.ConfigDir)
	}
	if override := findOverride(login, p.Process, keySource != ""); override != "" {
		return refuse(drover.RejectedManagedAccountEnvOverride, "%s", override)
	}
	p.account, p.keySource = name, keySource
	if keySource != "" {
		key, err := readKey(account, p.Process)
		if err != nil {
			return refuse(drover.RejectedNotSignedIn, "%v", err)
		}
		p.Process.Env = append(p.Process.Env, login.KeyVariable+"="+key)
	}
	return rejection.Cause{}
}

// findOverride says what would pay in the account's place, or returns "".
func findOverride(login agent.Login, process proc.Spec, keyed bool) string {
	for _, variable := range login.Overrides {
		if replaced := keyed && variable == login.KeyVariable; !replaced && process.Getenv(variable) != "" {
			return variable + " is set"
		}
	}
	if login.Files == nil {
		return ""
	}
	// The files are JSON or dotenv.
	names := "(" + strings.Join(login.Overrides, "|") + ")"
	assignment := regexp.MustCompile(`(?m)"` + names + `"\s*:\s*"[^"]|^\s*(?:export\s+)?` + names + `\s*=[ \t]*\S`)
	for _, path := range login.Files(process, keyed) {
		settings, _ := readSmallFile(path) // One that cannot be read sets nothing.
		if match := assignment.FindStringSubmatch(settings); match != nil {
			return match[1] + match[2] + " is set in " + path
		}
	}
	return ""
}

// withoutAccountKeys keeps each account's key from all agents' tools. Its own
// agent gets it under the name that the agent reads.
func withoutAccountKeys(env []string, accounts map[string]config.Account, login agent.Login) []string {
	for _, account := range accounts {
		if account.KeyEnv != "" && !slices.Contains(login.Overrides, account.KeyEnv) {
			env = slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, account.KeyEnv+"=") })
		}
	}
	return env
}

// Payer names who pays, given what the agent says of that.
func (p Plan) Payer(reported string) string {
	switch {
	case p.keySource != "":
		return fmt.Sprintf("account %s (key from %s)", p.account, p.keySource)
	case p.account != "" && reported != "":
		return fmt.Sprintf("account %s (%s)", p.account, reported)
	case p.account != "":
		return "account " + p.account
	}
	return reported
}

// AccountKey returns the key that drover gives an agent, or "".
func AccountKey(cfg config.Config, agent string, env []string) string {
	key, _ := readKey(cfg.Accounts[cfg.Agents[agent].Account], proc.Spec{Env: env}) // Then no agent got one.
	return key
}

func readKey(account config.Account, process proc.Spec) (string, error) {
	key := process.Getenv(account.KeyEnv)
	if account.KeyFile != "" {
		var err error
		if key, err = readSmallFile(account.KeyFile); err != nil {
			return "", err
		}
	}
	words := strings.Fields(key)
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold the key and nothing else", cmp.Or(account.KeyEnv, account.KeyFile))
	}
	return words[0], nil
}

// readSmallFile looks before it opens, since opening a pipe could block for ever.
func readSmallFile(path string) (string, error) {
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := textfile.Read(file, maxFileBytes)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return content, nil
}
