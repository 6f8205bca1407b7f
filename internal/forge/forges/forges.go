// Package forges lists the kinds of server that drover can review on.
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
	"github.com/drover-sh/drover/internal/forge/github"
	"github.com/drover-sh/drover/internal/sys/git"
)

// all are tried in this order. GitHub stays last, since it needs no settings.
var all = [...]forge.Forge{
	github.Forge{},
}

// Locate returns the first place that a checkout is on, or else the last forge's error.
func Locate(ctx context.Context, routes []git.Route, cfg config.Config, env []string) (place forge.Place, remote string, err error) {
	for _, f := range all {
		if place, remote, err = f.Locate(ctx, routes, cfg, env); err == nil {
			place.Kind = f.Name()
			break
		}
	}
	return place, remote, err
}

// Open returns a client for a place.
func Open(ctx context.Context, place forge.Place, cfg config.Config, env []string, options forge.Options) (forge.Repository, error) {
	kind, err := Named(place.Kind)
	if err != nil {
		return nil, err
	}
	return kind.Open(ctx, place, cfg, env, options)
}

// Poll returns how often a place is looked at.
func Poll(config.Config, forge.Place) time.Duration { return time.Minute }

// Named returns the forge of a stored review. One that names none is on GitHub.
func Named(name string) (forge.Forge, error) {
	for _, f := range all {
		if f.Name() == cmp.Or(name, github.Forge{}.Name()) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("this version of drover does not know the forge %q; upgrade it", name)
}

// WithoutTokens returns env less every variable that may hold a forge's token.
func WithoutTokens(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.ContainsFunc(all[:], func(f forge.Forge) bool { return slices.Contains(f.TokenVariables(), name) })
	})
}
