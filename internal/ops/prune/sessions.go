package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/ops/prune/retention"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/worktree"
)

const (
	rowsPerStep  = 500
	detailLength = 200
	inUse        = "it was used meanwhile"
)

// reasons say, by session, why each is needed.
type reasons map[string]string

func (r *run) bySession(ctx context.Context, needs retention.Needs) (reasons, error) {
	for id, reason := range needs.Messages {
		name, err := r.Store.SessionOf(ctx, id)
		if err != nil {
			return nil, err
		}
		needs.Sessions[name] = reason
	}
	return needs.Sessions, nil
}

// A candidate is a name with records. It has no Session if none was ever opened.
type candidate struct {
	store.Session
	name      string
	lastEvent time.Time
}

func (c candidate) opened() bool { return c.Name != "" }

func (r *run) read(ctx context.Context, name string) (c candidate, err error) {
	c.name = name
	if c.Session, err = r.Store.Session(ctx, name); err != nil && !errors.Is(err, store.ErrNotFound) {
		return c, err
	}
	if c.Host != r.Engine.Host() && !r.othersFiles(ctx, c.Host) {
		c.Worktree = nil // It was never made, or went with its host.
	}
	c.lastEvent, err = r.Store.LastEventTime(ctx, name)
	return c, err
}

// pruneSessions returns those that it passed over as workers of a review that is still there.
func (r *run) pruneSessions(ctx context.Context, names []string) (workers map[drover.ReviewID][]string, err error) {
	workers = map[drover.ReviewID][]string{}
	for _, name := range names {
		c, err := r.read(ctx, name)
		if err != nil {
			return nil, err
		}
		switch stays, err := r.reviewStays(ctx, c.Role.Review); {
		case err != nil:
			return nil, err
		case !c.lastEvent.Before(r.Before):
		case stays:
			workers[c.Role.Review] = append(workers[c.Role.Review], name)
		default:
			if err := r.pruneSession(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	return workers, nil
}

func (r *run) freed(workers map[drover.ReviewID][]string) (names []string) {
	for _, id := range r.Reviews {
		names = append(names, workers[id]...)
	}
	return names
}

func (r *run) pruneSession(ctx context.Context, c candidate) (err error) {
	reason := cmp.Or(retention.Unsettled(c.State), r.needs[c.name])
	if c.opened() && !c.Closed && !r.closesIdle {
		if reason == "" {
			r.Idle++
		}
		return nil
	}
	if tree := c.Worktree; reason == "" && tree != nil && !tree.Removed && r.othersFiles(ctx, c.Host) {
		reason = fmt.Sprintf("its worktree is on host %s; prune there", c.Host)
	} else if reason == "" {
		if err := r.Engine.CheckWorktree(ctx, c.State); err != nil {
			reason = fmt.Sprintf("its worktree %s may hold work (%s)", c.Worktree.Path, text.Line(err.Error(), detailLength))
		}
	}
	if reason == "" && !r.DryRun {
		if reason, err = r.remove(ctx, c); err != nil {
			return err
		}
	}
	if reason == "" {
		r.Sessions = append(r.Sessions, c.name)
	} else {
		r.Kept = append(r.Kept, drover.Spared{Session: c.name, Reason: reason})
	}
	return nil
}

// othersFiles reports whether a host is another, whose files are not given up.
func (r *run) othersFiles(ctx context.Context, name string) bool {
	if name == "" || name == r.Engine.Host() {
		return false
	}
	hosts, err := r.Store.Fleet().Hosts(ctx)
	return err != nil || !hosts.Named(name).Retired
}

// remove returns a reason if the session stays after all.
func (r *run) remove(ctx context.Context, c candidate) (reason string, err error) {
	if c.opened() && (!c.Closed || c.Worktree != nil && !c.Worktree.Removed) {
		if c, reason, err = r.close(ctx, c); reason != "" || err != nil {
			return reason, err
		}
	}
	for done := false; !done && reason == "" && err == nil; {
		err = r.Engine.Aside(ctx, func(live engine.Live) (err error) {
			if reason, err = r.objection(ctx, c, live); reason != "" || err != nil {
				return err
			}
			step := store.PruneStep{Session: c.name, Rows: rowsPerStep, At: r.Engine.Now(), Actor: r.actor, Tx: live.Turn}
			if !c.opened() {
				step.Rows = math.MaxInt32 // Nothing keeps the name from being taken between two steps.
			}
			done, err = r.Store.PruneSession(context.WithoutCancel(ctx), step)
			return err
		})
	}
	return reason, err
}

func (r *run) close(ctx context.Context, c candidate) (after candidate, reason string, err error) {
	// A close is for good too, so the needs at the start will not do.
	needs, err := r.needsNow(ctx, engine.Live{})
	if err != nil || needs[c.name] != "" {
		return c, needs[c.name], err
	}
	if closed, err := r.Engine.CloseIfUnused(ctx, c.name, r.Before); err != nil || !closed {
		return c, inUse, err
	}
	if c, err = r.read(ctx, c.name); err == nil && worktree.Exists(c.Worktree) {
		reason = fmt.Sprintf("its worktree %s could not be removed; `drover close %s` says why", c.Worktree.Path, c.name)
	} else if c.Worktree != nil && c.Worktree.KeptFiles != "" {
		r.KeptFiles = append(r.KeptFiles, c.Worktree.KeptFiles)
	}
	return c, reason, err
}

// objection runs while the engine takes no decision, and so has the last word.
func (r *run) objection(ctx context.Context, c candidate, live engine.Live) (string, error) {
	now, err := r.read(ctx, c.name)
	if err != nil || live.Sessions[c.name] || now.opened() && !now.Closed || now.lastEvent.After(c.lastEvent) {
		return inUse, err
	}
	needs, err := r.needsNow(ctx, live)
	return needs[c.name], err
}

func (r *run) needsNow(ctx context.Context, live engine.Live) (reasons, error) {
	schedules, schedulesErr := r.Store.Schedules(ctx)
	reviews, reviewsErr := r.Store.Reviews(ctx, time.Time{}, 0)
	if err := errors.Join(schedulesErr, reviewsErr); err != nil {
		return nil, err
	}
	if live.Turn != nil { // Other hosts have queues too.
		followers, err := r.Store.OpenFollowers(ctx)
		if err != nil {
			return nil, err
		}
		live.Messages = append(live.Messages, followers...)
	}
	return r.bySession(ctx, retention.NeedsOf(append(schedules, live.Schedules...), append(reviews, live.Reviews...), live.Messages))
}
