package launch

import (
	"fmt"
	"os"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/proc"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/rejection"
	"github.com/drover-sh/drover/internal/textfile"
)

const maxKeyBytes = 16 << 10

// signIn returns the variables that point an agent at a named account. It
// refuses whenever some other login might pay instead.
func signIn(name string, account config.Account, login agent.Login, process proc.Spec) ([]string, rejection.Cause) {
	refuse := func(kind drover.RejectionKind, format string, args ...any) ([]string, rejection.Cause) {
		return nil, rejection.Cause{Kind: kind, Detail: "account " + name + ": " + fmt.Sprintf(format, args...)}
	}
	usesKey := account.KeyEnv != "" || account.KeyFile != ""
	switch {
	case account.ConfigDir != "" && login.DirVariable == "":
		return refuse(drover.RejectedManagedAccountUnsupported, "drover knows no way to give it a config_dir")
	case usesKey && login.KeyVariable == "":
		return refuse(drover.RejectedManagedAccountUnsupported, "drover knows no way to give it a key")
	}
	for _, variable := range login.Overrides {
		if replaced := usesKey && variable == login.KeyVariable; !replaced && process.Getenv(variable) != "" {
			return refuse(drover.RejectedManagedAccountEnvOverride, "%s is set", variable)
		}
	}

	var variables []string
	if account.ConfigDir != "" {
		if info, err := os.Stat(account.ConfigDir); err != nil || !info.IsDir() {
			return refuse(drover.RejectedNotSignedIn, "there is no folder %s for %s", account.ConfigDir, login.DirVariable)
		}
		variables = append(variables, login.DirVariable+"="+account.ConfigDir)
	}
	if usesKey {
		key, err := readKey(account, process)
		if err != nil {
			return refuse(drover.RejectedNotSignedIn, "%v", err)
		}
		variables = append(variables, login.KeyVariable+"="+key)
	}
	return variables, rejection.Cause{}
}

func readKey(account config.Account, process proc.Spec) (string, error) {
	source, key := account.KeyEnv, process.Getenv(account.KeyEnv)
	if account.KeyFile != "" {
		file, err := os.Open(account.KeyFile)
		if err != nil {
			return "", err
		}
		defer file.Close()
		source = account.KeyFile
		if key, err = textfile.Read(file, maxKeyBytes); err != nil {
			return "", fmt.Errorf("%s: %w", source, err)
		}
	}
	words := strings.Fields(key)
	if len(words) != 1 {
		return "", fmt.Errorf("%s must hold the key and nothing else", source)
	}
	return words[0], nil
}
