package engine

import (
	"log/slog"

	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/checkpoint"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// Deps are what the daemon gives to each service that is built on an engine.
type Deps struct {
	Engine *Engine
	// Store is for reading. Changes to sessions go through the Engine.
	Store       *store.Store
	Checkpoints *checkpoint.Store
	Config      *config.File
	Home        home.Home
	Tracker     *proc.Tracker
	// Env is the daemon's environment, which also stands in for callers who send none.
	Env []string
	Log *slog.Logger
}

// Settings returns the config, or the last good one while its file is broken.
func (d Deps) Settings() config.Config {
	cfg, _ := d.Config.Load()
	return cfg
}

// Secrets adds to a caller's variables those of the daemon and the agents, the accounts' keys and the forges' tokens. It is for masking.
func (d Deps) Secrets(env []string) []string {
	cfg := d.Settings()
	return allSecrets(cfg, env, d.Env, func(agent string) string { return launch.AccountKey(cfg, agent, nil) })
}
