package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/ops/prune/retention"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/git"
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

func bySession(ctx context.Context, db *store.Store, needs retention.Needs) (reasons, error) {
	for id, reason := range needs.Messages {
		name, err := db.SessionOf(ctx, id)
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
	if c.Host != r.Engine.Cluster.Host() && !r.othersFiles(ctx, c.Host) {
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
		how := r.Engine.Git(c.State)
		if err := worktree.Check(git.Hurry(ctx), c.Worktree, how.Env, how.Sandbox); err != nil {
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
	if name == "" || name == r.Engine.Cluster.Host() {
		return false
	}
	hosts, err := r.Engine.Cluster.Hosts(ctx)
	return err != nil || !slices.ContainsFunc(hosts, func(host drover.Host) bool { return host.Name == name && host.State == drover.HostRetired })
}

// remove returns a reason if the session stays after all.
func (r *run) remove(ctx context.Context, c candidate) (reason string, err error) {
	if c.opened() && (!c.Closed || c.Worktree != nil && !c.Worktree.Removed) {
		if c, reason, err = r.close(ctx, c); reason != "" || err != nil {
			return reason, err
		}
	}
	for done := false; !done && reason == "" && err == nil; {
		err = r.Engine.Update(ctx, func(tx *engine.Tx) (err error) {
			if reason, err = objection(ctx, tx, c); reason != "" || err != nil {
				return err
			}
			step := store.PruneStep{Session: c.name, Rows: rowsPerStep, At: tx.Now(), Actor: r.actor}
			if !c.opened() {
				step.Rows = math.MaxInt32 // Nothing keeps the name from being taken between two steps.
			}
			done, err = tx.Store().PruneSession(ctx, step)
			return err
		})
	}
	return reason, err
}

func (r *run) close(ctx context.Context, c candidate) (after candidate, reason string, err error) {
	// A close is for good too, so the needs at the start will not do.
	needs, err := needsNow(ctx, r.Store, store.NewChanges(r.Engine.Now()), nil)
	if err != nil || needs[c.name] != "" {
		return c, needs[c.name], err
	}
	if closed, err := r.closeUnused(ctx, nil, closeOrder{c.name, r.Before}); err != nil || !closed {
		return c, inUse, err
	}
	if c, err = r.read(ctx, c.name); err == nil && worktree.Exists(c.Worktree) {
		reason = fmt.Sprintf("its worktree %s could not be removed; `drover close %s` says why", c.Worktree.Path, c.name)
	} else if c.Worktree != nil && c.Worktree.KeptFiles != "" {
		r.KeptFiles = append(r.KeptFiles, c.Worktree.KeptFiles)
	}
	return c, reason, err
}

// A closeOrder closes a session, unless it has changed since a time.
type closeOrder struct {
	Session string
	Since   time.Time
}

func (s *Service) closeUnusedHere(ctx context.Context, in closeOrder) (closed bool, err error) {
	err = s.Engine.Update(ctx, func(tx *engine.Tx) error {
		stored, err := tx.Store().Session(ctx, in.Session)
		_, changed := tx.Changes().Sessions[in.Session]
		if closed = err == nil && !changed && !stored.Busy() && stored.UpdatedAt.Before(in.Since); !closed {
			return problem.Session(in.Session, err)
		}
		return tx.Step(in.Session, session.Close{})
	})
	if err == nil && closed {
		_, err = s.Engine.Close(ctx, in.Session) // This removes its worktree.
	}
	return closed && err == nil, err
}

// objection says why a session must stay after all. It runs in the transaction that would remove it.
func objection(ctx context.Context, tx *engine.Tx, c candidate) (string, error) {
	_, live := tx.Live()[c.name]
	if live || slices.ContainsFunc(tx.Changes().Events, func(event drover.Event) bool { return event.Session == c.name }) {
		return inUse, nil
	}
	state, err := tx.Store().SessionAlone(ctx, c.name)
	if !errors.Is(err, store.ErrNotFound) && !state.Closed {
		return inUse, err
	}
	if last, err := tx.Store().LastEventTime(ctx, c.name); err != nil || last.After(c.lastEvent) {
		return inUse, err
	}
	followers, err := tx.Store().OpenFollowers(ctx)
	if err != nil {
		return "", err
	}
	needs, err := needsNow(ctx, tx.Store(), tx.Changes(), followers)
	return needs[c.name], err
}

// needsNow goes by the store, and by the changes that are about to be added to it.
func needsNow(ctx context.Context, db *store.Store, changes *store.Changes, followers []*session.Message) (reasons, error) {
	schedules, schedulesErr := db.Schedules(ctx)
	reviews, reviewsErr := db.Reviews(ctx, time.Time{}, 0)
	tasks, tasksErr := db.LiveTasks(ctx)
	if err := errors.Join(schedulesErr, reviewsErr, tasksErr); err != nil {
		return nil, err
	}
	for _, state := range changes.Schedules {
		if state != nil {
			schedules = append(schedules, *state)
		}
	}
	reviews, followers = slices.AppendSeq(reviews, maps.Values(changes.Reviews)), slices.AppendSeq(followers, maps.Values(changes.Messages))
	return bySession(ctx, db, retention.NeedsOf(schedules, reviews, followers).WithTasks(slices.AppendSeq(tasks, maps.Values(changes.Tasks))))
}
