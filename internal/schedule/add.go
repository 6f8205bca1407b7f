package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
)

// Add adds a schedule, and returns once it is on disk. It checks all that it can of the runs now, while a
// person is there to fix a mistake.
func (s *Service) Add(ctx context.Context, request drover.ScheduleRequest) (drover.Schedule, error) {
	caller := cmp.Or(request.Request.Caller, &drover.Caller{})
	// The environment holds secrets, and stays out of the store.
	request.Request.Caller = &drover.Caller{Dir: caller.Dir}
	if s.Engine.Cluster.Host() != "" {
		caller = request.Request.Caller // Drop the environment, so that a run is the same whichever host fires it.
	}
	if request.Issues != "" {
		trial := request.Request
		trial.Caller = caller
		if err := s.issues.Check(ctx, drover.IssuesRequest{Label: request.Issues, Request: trial}); err != nil {
			return drover.Schedule{}, err
		}
	}
	for {
		if added, err := s.add(ctx, caller, request); !errors.Is(err, errStale) {
			return added, err
		}
	}
}

func (s *Service) addHere(ctx context.Context, caller *drover.Caller, request drover.ScheduleRequest) (drover.Schedule, error) {
	digest := digest(request)

	s.mu.Lock()
	defer s.mu.Unlock()
	switch stored, err := s.Store.Schedule(ctx, request.Name); {
	case errors.Is(err, store.ErrNotFound):
	case err != nil:
		return drover.Schedule{}, problem.Store(err)
	case stored.Digest != digest || stored.Work.OwnEnv != (len(caller.Env) > 0):
		return drover.Schedule{}, problem.New(drover.ProblemConflict,
			"There is already another schedule %s; use a new name, or `drover schedule remove %[1]s` first.", request.Name)
	default:
		return stored.View(), problem.Store(s.envs.Write(stored.Key, caller.Env))
	}

	state, err := s.prepare(ctx, request, caller)
	if err != nil {
		return drover.Schedule{}, err
	}
	state.Digest = digest
	if err := s.envs.Write(state.Key, caller.Env); err != nil {
		return drover.Schedule{}, problem.Store(err)
	}
	if err := s.keep(ctx, schedulerules.Change{State: state}); err != nil {
		s.envs.Remove(state.Key)
		return drover.Schedule{}, err
	}
	s.changed.Notify()
	return state.View(), nil
}

func (s *Service) prepare(ctx context.Context, request drover.ScheduleRequest, caller *drover.Caller) (schedulerules.State, error) {
	state, err := schedulerules.New(request, s.Engine.Now())
	if err != nil {
		return state, problem.Invalid(err)
	}
	trial := request.Request
	if trial.Caller = caller; request.Issues != "" {
		trial.Prompt, trial.Worktree = "The issues with the label "+request.Issues, true
	}
	if state.Work, err = s.check(ctx, request.Name, trial); err != nil {
		return state, err
	}
	if state.Work.Issues = request.Issues; request.Issues != "" {
		state.Work.Host = s.Engine.Cluster.Host()
	}
	state.Key, state.AddedBy, state.Request = rand.Text(), identity.From(ctx).Actor, &request.Request
	state.Work.OwnEnv = len(caller.Env) > 0
	if host := s.Engine.Cluster.Host(); host != "" && trial.Repo == "" && (trial.Worktree || trial.Review) {
		state.Request.Labels = placement.Named(trial.Labels, host) // Its branches belong in this host's repository.
	}
	if request.Request.Session == "" {
		state.Request.Agent = state.Work.Agent // The default agent may change.
	}
	return state, nil
}

// check says why a schedule's runs could not be sent as things are, and otherwise what they would be.
func (s *Service) check(ctx context.Context, name string, request drover.Request) (work schedulerules.Work, err error) {
	if err := problem.WithName("schedule", name); err != nil {
		return work, err
	}
	var state session.State
	err = s.Engine.Update(ctx, func(tx *engine.Tx) (err error) {
		work.Title, state, err = tx.Check(request, engine.Source{Origin: drover.OriginSchedule, Schedule: name})
		return err
	})
	if err == nil && state.Closed {
		err = problem.New(drover.ProblemConflict, "Session %s is closed; name another, or none to give each run its own.", state.Name)
	}
	work.Agent, work.Dir, work.Session = state.Agent, state.Dir, request.Session
	if state.Worktree != nil {
		work.Dir = cmp.Or(state.Worktree.Repo, state.Worktree.From)
	}
	return work, err
}

func digest(request drover.ScheduleRequest) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(request) // It came as JSON.
	return hex.EncodeToString(hash.Sum(nil))
}
