package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/version"
)

func (m *Member) profile() store.Profile {
	cfg, _ := m.opts.Config.Load() // These are the last good settings.
	return ProfileOf(m.opts.Settings, cfg, m.opts.Env)
}

// ProfileOf is what a host tells the others of itself. It holds no secret.
func ProfileOf(settings config.Fleet, cfg config.Config, env []string) store.Profile {
	profile := store.Profile{
		Labels: placement.Named(settings.Labels, settings.Name), Agents: launch.Installed(cfg, env), Slots: cfg.MaxParallel, Version: version.String(),
		Shared: map[string]string{"time zone": time.Now().Format("-0700"), "notification targets": strings.Join(cfg.Notify.Names(), " ")},
	}
	for _, name := range profile.Agents {
		account := cfg.Agents[name].Account
		limits, _ := json.Marshal(cfg.DayBudget(account)) // It holds nothing that could fail.
		profile.Shared["daily budget for account "+account] = string(limits)
	}
	return profile
}

// Warnings names the fleet-wide settings on which this host and another disagree.
func (m *Member) Warnings() (warnings []string) {
	hosts := m.hosts.Load()
	if hosts == nil {
		return nil
	}
	own := m.profile().Shared
	for _, setting := range slices.Sorted(maps.Keys(own)) {
		for _, host := range *hosts {
			if theirs, has := host.Profile.Shared[setting]; has && theirs != own[setting] && !host.Away && host.Name != m.db.Host {
				warnings = append(warnings, fmt.Sprintf("Hosts %s and %s differ in their %s, and each goes by its own; give them the same.", m.db.Host, host.Name, setting))
				break
			}
		}
	}
	return warnings
}
