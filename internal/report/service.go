// Package report serves `drover report` and the web page. It gathers the facts about a period from the
// engine and the store, and package recap turns them into a report.
package report

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/review"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/schedule"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task"
)

const (
	// DefaultPeriod is long enough to cover last night at any time of day.
	DefaultPeriod = 24 * time.Hour
	// unrunPeriod is how long work that never ran stays a need. It outlasts a weekend.
	unrunPeriod = 7 * 24 * time.Hour
	listLength  = 200
)

// A Service makes reports. It writes nothing to the store but dismissals.
type Service struct {
	engine.Deps
	Reviews   *review.Service
	Schedules *schedule.Service
	Tasks     *task.Service
	Warnings  func() []string
}

// Recap returns the report for the time from since until now.
func (s *Service) Recap(ctx context.Context, since time.Time) (drover.Recap, error) {
	f, err := s.facts(ctx, since)
	if err != nil {
		return drover.Recap{}, err
	}
	return recap.Make(f), nil
}

func (s *Service) facts(ctx context.Context, since time.Time) (f recap.Facts, err error) {
	f = recap.Facts{Since: since.UTC(), Until: s.Engine.Now()}
	if since.IsZero() {
		f.Since = f.Until.Add(-DefaultPeriod)
	} else if since.After(f.Until) {
		return f, problem.New(drover.ProblemInvalidRequest, "A report cannot begin at %s, which is yet to come; give an earlier time.", since.Format(time.RFC3339))
	}
	if f.Status, err = s.Engine.Status(ctx, false, identity.Reach{All: true}); err != nil {
		return f, err
	}
	var errs [11]error
	f.Status.Warnings = s.Warnings()
	f.Status.Reviews, errs[0] = s.Reviews.Since(ctx, f.Since)
	f.Schedules, errs[1] = s.Schedules.List(ctx)
	f.Ended, errs[2] = s.Store.Ended(ctx, f.Since, listLength)
	f.Outcomes, errs[3] = s.Store.Outcomes(ctx, f.Since)
	f.Tracks, errs[4] = s.Store.Tracks(ctx, store.TrackFilter{}, f.Since)
	f.Accounts, errs[5] = s.accounts(ctx, f.Status, f.Until)
	f.Unrun, errs[6] = s.Store.Unrun(ctx, slices.MinFunc([]time.Time{f.Since, f.Until.Add(-unrunPeriod)}, time.Time.Compare), listLength)
	cfg := s.Settings()
	f.Harmful, errs[7] = s.Store.Harmful(ctx, f.Until.Add(-cfg.Undo.MaxAge), listLength)
	f.LeftOut, errs[8] = s.Store.LeftOut(ctx, f.Until.Add(-worktree.KeptFor), listLength)
	f.Dismissed, errs[9] = s.Store.Dismissed(ctx)
	f.SpentToday, errs[10] = s.SpentToday(ctx)
	if err := errors.Join(errs[:]...); err != nil {
		return f, problem.Store(err)
	}
	if f.Tasks, err = s.Tasks.Since(ctx, f.Since); err != nil {
		return f, err
	}
	if err := s.Tasks.Claim(ctx, f.Status.Reviews, f.Tasks); err != nil {
		return f, err
	}
	catchUp(f.Tracks, f.Status.Sessions, f.Until)
	f.Applied = s.applied(ctx, f.Status.Reviews)
	return f, nil
}

// SpentToday says of each agent whether its account's daily budget is spent.
func (s *Service) SpentToday(ctx context.Context) (map[string]bool, error) {
	cfg, now := s.Settings(), s.Engine.Now()
	days, err := s.Store.SpentSince(ctx, engine.DayOf(now))
	spent := map[string]bool{}
	for name, agent := range cfg.Agents {
		day := budget.Line{Scope: budget.Day, Limit: cfg.DayBudget(agent.Account), Spent: days[store.AccountDay{Account: agent.Account, Day: engine.DayOf(now)}]}
		spent[name] = budget.Ledger{day}.Exhausted().Found()
	}
	return spent, err
}

// applied finds the clean reviews whose branch of fixes was merged or deleted since.
// Where git cannot say, the fixes count as still waiting.
func (s *Service) applied(ctx context.Context, reviews []drover.Review) map[drover.ReviewID]bool {
	applied := map[drover.ReviewID]bool{}
	for _, review := range reviews {
		if review.Verdict != drover.VerdictClean || review.Apply == "" {
			continue
		}
		repo, err := s.Reviews.Repo(ctx, review.ID)
		if err != nil {
			continue
		}
		exists, err := repo.HasBranch(ctx, string(review.Branch))
		merged, _ := repo.Contains(ctx, "HEAD", review.Head)
		applied[review.ID] = merged || err == nil && !exists
	}
	return applied
}

// Chart returns the timelines and the spend of some sessions in a period. current lists those sessions
// that may have spent more since their last transition.
func (s *Service) Chart(ctx context.Context, filter store.TrackFilter, since, until time.Time, current ...drover.Session) (drover.Recap, error) {
	tracks, err := s.Store.Tracks(ctx, filter, since)
	if err != nil {
		return drover.Recap{}, problem.Store(err)
	}
	catchUp(tracks, current, until)
	return recap.Chart(tracks, since, until), nil
}

// catchUp adds what running sessions have spent since their last transition.
func catchUp(tracks []recap.Track, sessions []drover.Session, now time.Time) {
	spent := map[string]drover.Usage{}
	for _, session := range sessions {
		spent[session.Name] = session.Usage
	}
	for i, track := range tracks {
		transition := track.Transitions[len(track.Transitions)-1]
		if usage, known := spent[transition.Session]; known && transition.State == drover.SessionRunning && now.After(transition.At) {
			transition.At, transition.Spent = now, usage
			tracks[i].Transitions = append(tracks[i].Transitions, transition)
		}
	}
}

// accounts returns the accounts that are in use, or that have a limit to show.
func (s *Service) accounts(ctx context.Context, status drover.Status, now time.Time) ([]drover.Account, error) {
	cfg := s.Settings()
	byName := map[string]*drover.Account{}
	account := func(name string) *drover.Account {
		if byName[name] == nil {
			byName[name] = &drover.Account{Name: name, Windows: []drover.PlanWindow{}, DayBudget: cfg.DayBudget(name)}
		}
		return byName[name]
	}
	for _, session := range status.Sessions {
		account(session.Account)
	}
	for _, hold := range status.Holds {
		// The hold on the whole account comes first.
		account(hold.Account).Hold = cmp.Or(account(hold.Account).Hold, &hold)
	}
	today := engine.DayOf(now)
	days, daysErr := s.Store.SpentSince(ctx, today)
	for key, spent := range days {
		if key.Day == today {
			account(key.Account).Today = spent.Usage
		}
	}
	windows, windowsErr := s.Store.PlanWindows(ctx)
	for _, window := range windows {
		// Once a window has reset, its last figure says nothing.
		if window.ResetsAt != nil && window.ResetsAt.After(now) || window.ResetsAt == nil && now.Sub(window.SeenAt) < DefaultPeriod {
			a := account(window.Account)
			a.Windows = append(a.Windows, window.PlanWindow)
		}
	}
	accounts := []drover.Account{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		accounts = append(accounts, *byName[name])
	}
	return accounts, errors.Join(daysErr, windowsErr)
}
