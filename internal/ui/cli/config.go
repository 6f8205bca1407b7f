package cli

import (
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/sys/home"
)

// loadConfig is for a command that reads the settings itself, and not through the daemon.
func loadConfig() (home.Home, config.Config, error) {
	h, err := findHome()
	if err != nil {
		return h, config.Config{}, err
	}
	cfg, err := config.NewFile(h.Config).Load()
	if err != nil {
		return h, cfg, usageError("%v", err)
	}
	return h, cfg, nil
}
