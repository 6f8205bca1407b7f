package schedule

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/store"
)

// followRetry makes a person's retry of a one-off schedule's failed run count as that run.
func (s *Service) followRetry(ctx context.Context, state schedulerules.State) (followed bool) {
	if state.Failed() == "" {
		return false
	}
	latest, err := s.Engine.Latest(ctx, state.Failed())
	if err != nil || latest.ID == state.Failed() || !latest.Disposition.Admitted() { // It may have been pruned.
		return false
	}
	_, err = s.Steer(ctx, state.Name, schedulerules.Retried{Message: latest})
	return err == nil
}

// tick brings one schedule up to the present, in at most one commit.
func (s *Service) tick(ctx context.Context, name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	state, err := s.Store.Schedule(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	var tick schedulerules.Tick
	if id := state.Open(); id != "" {
		if tick.Run, err = s.Engine.Latest(ctx, id); err != nil {
			return err
		}
	}
	change := schedulerules.Change{State: state}.Step(tick, s.Engine.Now())
	if change.Try != nil && state.Work.Issues != "" {
		s.takeIssues(ctx, change)
		return nil
	} else if change.Try != nil {
		err := s.send(ctx, change)
		if err == nil || ctx.Err() != nil || isOthers(err) || store.IsAway(err) { // A shutdown uses up no try.
			return err
		}
		if s.leavesToOthers(state) {
			return errLeft
		}
		s.Log.Warn("a scheduled run was refused", "schedule", name, "error", err)
		change = change.Step(schedulerules.Refused{Cause: err.Error()}, s.Engine.Now())
	}
	if reflect.DeepEqual(change, schedulerules.Change{State: state}) {
		return nil
	}
	return s.keep(ctx, change)
}

// requestOf returns what a change's try sends.
func (s *Service) requestOf(ctx context.Context, change schedulerules.Change) (drover.Request, error) {
	request, err := s.Store.ScheduleRequest(ctx, change.Name)
	if err == nil {
		request.Caller.Env, err = s.readEnv(change.State)
	}
	return change.Try.Of(request), err
}

// send commits the change with its try's message, unless it returns an error.
func (s *Service) send(ctx context.Context, change schedulerules.Change) error {
	request, err := s.requestOf(ctx, change)
	if err != nil {
		return err
	}
	ctx = identity.With(ctx, identity.Principal{Actor: change.Actor()})
	return s.Engine.Update(ctx, func(tx *engine.Tx) error {
		if err := checkFresh(ctx, tx, change); err != nil {
			return err
		}
		message, repeat, err := tx.Send(request, engine.Source{Origin: drover.OriginSchedule, Schedule: change.Name})
		if repeat {
			return problem.New(drover.ProblemConflict, "Somebody else has used the id %s.", request.ID)
		} else if err == nil {
			write(tx, change.Step(schedulerules.Answered{Message: message}, tx.Now()))
		}
		return err
	})
}

// isOthers reports whether an error means that another host has taken the slot, or should take it.
func isOthers(err error) bool {
	return errors.Is(err, errStale) || errors.Is(err, errLeft) || engine.IsElsewhere(err)
}

// othersChance is how long a host leaves a slot that it cannot fire to the others.
const othersChance = 3 * time.Second

var errLeft = errors.New("the slot is left to other hosts")

type refusal struct {
	key      string
	revision int64
	at       time.Time
}

// leavesToOthers reports whether to leave a slot that this host could not fire to the other hosts for now.
// That keeps one host's broken config from using up the slot's tries.
func (s *Service) leavesToOthers(state schedulerules.State) bool {
	first := s.refusals[state.Name]
	if first.key != state.Key || first.revision != state.Revision {
		first = refusal{state.Key, state.Revision, time.Now()}
	}
	if s.Engine.Cluster.Host() == "" || time.Since(first.at) > othersChance {
		delete(s.refusals, state.Name)
		return false
	}
	s.refusals[state.Name] = first
	return true
}
