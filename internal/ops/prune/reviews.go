package prune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/store"
)

func (r *run) reviewStays(ctx context.Context, id drover.ReviewID) (bool, error) {
	if id == "" || slices.Contains(r.Reviews, id) {
		return false, nil
	}
	_, err := r.Store.Review(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (r *run) pruneReview(ctx context.Context, state reviewrules.State) error {
	reviewed, err := r.Store.SessionOf(ctx, state.Spec.After)
	if err != nil {
		return err
	}
	var reason string
	folder := filepath.Join(r.Home.Reviews(), string(state.ID))
	switch files, _ := os.ReadDir(folder); {
	case slices.ContainsFunc(files, os.DirEntry.IsDir):
		reason = fmt.Sprintf("%s may hold a fixer's work", folder)
	case r.othersFiles(ctx, state.Host):
		reason = fmt.Sprintf("host %s may hold a fixer's work; prune there", state.Host)
	case reviewed != "" && !slices.Contains(r.Sessions, reviewed):
		reason = fmt.Sprintf("session %s, whose work it reviewed, stays", reviewed)
	case !r.DryRun:
		if reason, err = r.removeReview(ctx, state.ID); err == nil && reason == "" {
			err = os.RemoveAll(folder) // It has the environment of a review that could be resumed.
		}
		if err != nil {
			return err
		}
	}
	if reason == "" {
		r.Reviews = append(r.Reviews, state.ID)
	} else {
		r.Kept = append(r.Kept, drover.Spared{Review: state.ID, Reason: reason})
	}
	return nil
}

// removeReview returns a reason if the review stays after all.
func (r *run) removeReview(ctx context.Context, id drover.ReviewID) (reason string, err error) {
	var removed bool
	err = r.Engine.Update(ctx, func(tx *engine.Tx) (err error) {
		removed = false
		if _, changed := tx.Changes().Reviews[id]; !changed {
			removed, err = tx.Store().PruneReview(ctx, drover.Event{Time: tx.Now(), Review: id, Actor: r.actor}, r.Before)
		}
		return err
	})
	if !removed {
		reason = inUse
	}
	return reason, err
}
