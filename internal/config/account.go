package config

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
)

// An Account is a name under which agents share limits, and perhaps a login.
type Account struct {
	Login
	Terms account.Terms
	Day   drover.Budget
}

// A Login is one of several of a CLI. Without one, the agent uses what it finds.
type Login struct {
	// ConfigDir is the folder that holds the login and its conversations.
	ConfigDir string
	// KeyEnv and KeyFile say where an API key is, so that it is never in the
	// config itself. At most one is set.
	KeyEnv  string
	KeyFile string
}

func (a *Account) keys() table {
	return table{
		"config_dir": absolutePath(&a.ConfigDir),
		"key_env":    variableName(&a.KeyEnv),
		"key_file":   absolutePath(&a.KeyFile),
		"reserve":    integer(&a.Terms.Reserve, 0, 99),
		"overage":    boolean(&a.Terms.Overage),
		"day_budget": budgetTable(&a.Day),
	}
}

func (a *Account) settle(e entry) error {
	switch {
	case len(e.children()) == 0:
		return e.errorf("[%s] needs config_dir, key_env or key_file, or a limit such as reserve", e)
	case a.KeyEnv != "" && a.KeyFile != "":
		return e.errorf("[%s] has both key_env and key_file; keep one", e)
	}
	return nil
}

// WithoutSecrets returns env less the variables with which an agent, or code
// that it wrote, could read the chat, or speak as drover there or on a forge.
func (c Config) WithoutSecrets(env []string) []string {
	secrets, _ := c.Notify.Secrets()
	secrets = slices.Concat(secrets, c.forgeVariables(), []string{c.Discord.TokenEnv, DatabaseVariable})
	if c.Fleet.Database != "" {
		secrets = append(secrets, "PGPASSWORD")
	}
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name != "" && slices.Contains(secrets, name)
	})
}

// KeyFiles lists the files of secrets that the config names.
func (c Config) KeyFiles() []string {
	_, files := c.Notify.Secrets()
	files = append(files, c.API.TCP.TLSKey, c.Discord.TokenFile)
	for _, account := range c.Accounts {
		files = append(files, account.KeyFile)
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == "" })
}
