package backup

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// Settle must come before an engine loads a store. If that is a backup, it hands all
// that was open to a person, since nobody can tell what the original did with it.
// It is safe to begin again.
func Settle(ctx context.Context, db *store.Store, now time.Time, log *slog.Logger) error {
	copied, err := db.CopiedAt(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	sessions, sessionsErr := db.UnsettledSessions(ctx)
	reviews, reviewsErr := db.Reviews(ctx, time.Time{}, 0)
	schedules, schedulesErr := db.Schedules(ctx)
	tasks, tasksErr := db.Tasks(ctx, now)
	issues, issuesErr := db.OpenIssues(ctx)
	if err := errors.Join(err, tasksErr, issuesErr, sessionsErr, reviewsErr, schedulesErr); err != nil {
		return err
	}

	now = now.UTC().Truncate(time.Microsecond)
	changes := store.NewChanges(now)
	for _, stored := range sessions {
		next, duties := session.Step(stored.State, session.Restored{}, session.World{Now: now, ShuttingDown: true})
		if len(duties.Messages) == 0 {
			continue
		}
		for _, message := range duties.Messages {
			changes.Messages[message.ID] = message
		}
		// Nothing is known of the time since the backup, which thus counts as no work.
		transition := session.Transition{Session: next.Name, At: copied, Spent: next.Spent.Usage}
		if stored.UpdatedAt.After(copied) {
			transition.At = stored.UpdatedAt
		}
		transition.State, transition.Cause = next.Activity(account.Holds{})
		changes.Sessions[next.Name] = next
		changes.Transitions, changes.Events = append(changes.Transitions, transition), append(changes.Events, duties.Events...)
	}
	for _, state := range reviews {
		changes.Reviews[state.ID] = reviewrules.Step(state, reviewrules.Restored{}, now)
	}
	for _, state := range tasks {
		changes.Tasks[state.Name] = taskrules.Restored(state, now)
	}
	for _, state := range issues {
		changes.Issues[state.Key()] = state.Finish()
	}
	for _, state := range schedules {
		change := schedulerules.Change{State: state}.Step(schedulerules.Restored{}, now)
		changes.Schedules[state.Name], changes.Events = &change.State, append(changes.Events, change.Events...)
	}
	if err := db.SkipCursors(ctx, now); err != nil {
		return err
	}
	if err := db.Commit(ctx, changes); err != nil {
		return err
	}
	log.Warn("the store is a backup, so its open work waits for a person", "made", copied, "messages", len(changes.Messages), "reviews", len(reviews))
	return db.TakeOver(ctx, now)
}
