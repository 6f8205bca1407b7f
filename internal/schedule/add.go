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
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
)

// Add adds a schedule, and returns once it is on disk. It checks all that it can of the runs now, while a
// person is there to fix a mistake.
func (s *Service) Add(ctx context.Context, request drover.ScheduleRequest) (drover.Schedule, error) {
	caller := cmp.Or(request.Request.Caller, &drover.Caller{})
	// The environment holds secrets, and stays out of the store.
	request.Request.Caller = &drover.Caller{Dir: caller.Dir}
	if s.Engine.Host() != "" {
		caller = request.Request.Caller // Drop the environment, so that a run is the same whichever host fires it.
	}
	for {
		if added, err := s.add(ctx, caller, request); !errors.Is(err, engine.ErrStale) {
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
		return drover.Schedule{}, engine.ErrStore(err)
	case stored.Digest != digest || stored.Work.OwnEnv != (len(caller.Env) > 0):
		return drover.Schedule{}, engine.Problem(drover.ProblemConflict,
			"There is already another schedule %s; use a new name, or `drover schedule remove %[1]s` first.", request.Name)
	default:
		return stored.View(), s.writeEnv(stored, caller.Env)
	}

	state, err := s.prepare(ctx, request, caller)
	if err != nil {
		return drover.Schedule{}, err
	}
	state.Digest = digest
	if err := s.writeEnv(state, caller.Env); err != nil {
		return drover.Schedule{}, err
	}
	if err := s.keep(ctx, schedulerules.Change{State: state}); err != nil {
		s.removeEnv(state.Key)
		return drover.Schedule{}, err
	}
	s.changed.Notify()
	return state.View(), nil
}

func (s *Service) prepare(ctx context.Context, request drover.ScheduleRequest, caller *drover.Caller) (schedulerules.State, error) {
	state, err := schedulerules.New(request, s.Engine.Now())
	if err != nil {
		return state, engine.Invalid(err)
	}
	trial := request.Request
	trial.Caller = caller
	if state.Work, err = s.Engine.CheckScheduled(ctx, request.Name, trial); err != nil {
		return state, err
	}
	state.Key, state.AddedBy, state.Request = rand.Text(), identity.From(ctx).Actor, &request.Request
	state.Work.OwnEnv = len(caller.Env) > 0
	if host := s.Engine.Host(); host != "" && trial.Repo == "" && (trial.Worktree || trial.Review) {
		state.Request.Labels = placement.Named(trial.Labels, host) // Its branches belong in this host's repository.
	}
	if request.Request.Session == "" {
		state.Request.Agent = state.Work.Agent // The default agent may change.
	}
	return state, nil
}

func digest(request drover.ScheduleRequest) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(request) // It came as JSON.
	return hex.EncodeToString(hash.Sum(nil))
}
