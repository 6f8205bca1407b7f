package manager

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/textfile"
)

const envFileLimit = 1 << 20

// ReadEnv reads the NAME=value lines of [home.Home.ServiceEnv], which need not exist. Its errors quote none.
func ReadEnv(h home.Home) (map[string]string, error) {
	path := h.ServiceEnv()
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w; check that it is yours", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Mode().Perm()&0o077 != 0 {
		return nil, fmt.Errorf("others may use %s, which is for secrets; run `chmod 600` on it", path)
	}
	content, err := textfile.Read(file, envFileLimit)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	env, setting := map[string]string{}, regexp.MustCompile(`^(?:export +)?([A-Za-z_]\w*)=(?:"(.*)"|'(.*)'|(.*))$`)
	for i, line := range strings.Split(content, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		parts := setting.FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf("line %d of %s is not NAME=value; mend or remove it", i+1, path)
		}
		env[parts[1]] = parts[2] + parts[3] + parts[4]
	}
	return env, nil
}

// Lacking names the variables that a config has the daemon read, and that env lacks.
func Lacking(cfg config.Config, env map[string]string) []string {
	names, _ := cfg.Notify.Secrets()
	if cfg.Discord.Configured() {
		names = append(names, cfg.Discord.TokenEnv)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || env[name] != "" })
}
