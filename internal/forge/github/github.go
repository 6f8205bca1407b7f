// Package github is the client for GitHub and GitHub Enterprise. Any call may be repeated, even after a crash, and
// posts at most once. What is polled is read over REST, where an unchanged answer does not count against the rate limit.
package github

import (
	"context"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/wire"
	"github.com/drover-sh/drover/internal/sys/git"
)

// Forge is GitHub, or a GitHub Enterprise server.
type Forge struct{}

// Name implements [forge.Forge].
func (Forge) Name() string { return "github" }

// TokenVariables implements [forge.Forge].
func (Forge) TokenVariables() []string { return append(tokenVariables(true), tokenVariables(false)...) }

// Locate implements [forge.Forge].
func (Forge) Locate(ctx context.Context, routes []git.Route, cfg config.Config, env []string) (forge.Place, string, error) {
	return Locate(ctx, routes, cfg.GitHub.APIURL, env)
}

// Open implements [forge.Forge].
func (Forge) Open(ctx context.Context, place forge.Place, _ config.Config, env []string, options forge.Options) (forge.Repository, error) {
	token, err := Token(ctx, place, env)
	if err != nil {
		return nil, err
	}
	r, err := New(place, token, options)
	if err != nil {
		return nil, err
	}
	r.WorkflowRun = wire.Getenv(env, "GITHUB_RUN_ID")
	return r, nil
}
