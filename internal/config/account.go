package config

// An Account is one of several logins of a CLI. An agent's account that has no
// table is only a name for sharing limits, and uses whatever login it finds.
type Account struct {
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
	}
}

func (a *Account) settle(e entry) error {
	switch {
	case *a == Account{}:
		return e.errorf("[%s] needs config_dir, key_env or key_file", e)
	case a.KeyEnv != "" && a.KeyFile != "":
		return e.errorf("[%s] has both key_env and key_file; keep one", e)
	}
	return nil
}
