package prune

import (
	"context"
	"time"

	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

// clonesKeptFor spares a nightly or weekly task a new clone each time.
const clonesKeptFor = 8 * 24 * time.Hour

// Run removes unused clones and the files of closed worktrees once their time is up, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for ctx.Err() == nil {
		worktree.SweepKept(s.Home, time.Now())
		if _, err := s.pruneClones(ctx, time.Now().Add(-clonesKeptFor), false); err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot remove unused clones", "error", err)
		}
		_ = sleep.For(ctx, time.Hour)
	}
}

// pruneClones returns the folders of this host's clones that it removes.
func (s *Service) pruneClones(ctx context.Context, before time.Time, dryRun bool) (removed []string, err error) {
	if worktree.Missing(s.Home.Clones()) {
		return nil, nil
	}
	sessions, err := s.Store.InClones(ctx, s.Engine.Cluster.Host())
	if err != nil {
		return nil, err
	}
	var needed []string
	for _, state := range sessions {
		needed = append(needed, state.Worktree.From)
	}
	how := s.Engine.Git(session.State{})
	unused, err := git.UnusedClones(ctx, before, needed, how.Env, how.Sandbox)
	if err != nil || dryRun {
		return unused, err
	}
	for _, dir := range unused {
		if gone, err := git.RemoveClone(ctx, dir, before, how.Env, how.Sandbox); err != nil {
			return removed, err
		} else if gone {
			removed = append(removed, dir)
		}
	}
	return removed, nil
}
