// Package forges lists the kinds of server that drover works with, and chooses the one for a checkout.
package forges

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/gitea"
	"github.com/drover-sh/drover/internal/forge/github"
	"github.com/drover-sh/drover/internal/forge/wire"
)

var all = [...]forge.Forge{
	gitea.Forge{},
	github.Forge{},
}

// Open returns a client for a place. env must still have the variables that [config.Config.WithoutSecrets] removes.
func Open(ctx context.Context, place forge.Place, cfg config.Config, env []string, options forge.Options) (forge.Repository, error) {
	kind, err := Named(place.Kind)
	if err != nil {
		return nil, err
	}
	table := cfg.ForgeAt(place.Site())
	token, env := wire.Getenv(env, table.TokenEnv), cfg.WithoutSecrets(env)
	if table.TokenEnv == "" {
		return kind.Open(ctx, place, cfg, env, options)
	}
	if token == "" {
		return nil, fmt.Errorf("there is no token for %s: set %s", table.URL, table.TokenEnv)
	} else if !wire.IsToken(token) {
		return nil, fmt.Errorf("%s holds characters that no token has: set it to the token alone", table.TokenEnv)
	}
	// The forge finds this server's token wherever it looks, and never another server's.
	for _, name := range kind.TokenVariables() {
		env = append(env, name+"="+token)
	}
	return kind.Open(ctx, place, cfg, env, options)
}

// Poll returns how often a place is looked at.
func Poll(cfg config.Config, place forge.Place) time.Duration {
	return cmp.Or(cfg.ForgeAt(place.Site()).Poll, config.DefaultPoll)
}

// Named returns the forge of a stored review. One that names none is on GitHub.
func Named(name string) (forge.Forge, error) {
	for _, f := range all {
		if f.Name() == cmp.Or(name, github.Forge{}.Name()) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("this version of drover does not know the forge %q; upgrade it", name)
}

// WithoutTokens returns env less the usual variables for a forge's token. [config.Config.WithoutSecrets] removes
// the configured ones.
func WithoutTokens(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(all[:], func(f forge.Forge) bool { return slices.Contains(f.TokenVariables(), name) })
	})
}
