package review

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/review/answer"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/session"
)

// keep returns once a review's state is on disk, and its limits are in force.
func (s *Service) keep(ctx context.Context, state reviewrules.State) error {
	return s.Engine.Update(ctx, func(tx *engine.Tx) error { return write(tx, state, tx.HasPool(state.ID)) })
}

// write adds a review to a transaction, with an event if it opens or ends there.
func write(tx *engine.Tx, state reviewrules.State, wasOpen bool) error {
	tx.Changes().Reviews[state.ID] = state
	event := drover.Event{Type: drover.EventReview, Review: state.ID, Actor: state.Spec.Sender.Actor}
	if state.Open() {
		if !wasOpen {
			tx.Record(event)
		}
		return setPool(tx, state)
	}
	if wasOpen {
		event.Verdict, event.Text = state.Ending.Verdict, state.Ending.Detail
		tx.Record(event)
		tx.EndPool(state.ID)
		tx.WakeFollowers(state.Spec.After)
	}
	return nil
}

// setPool holds all the sessions of a review to its budget and its width.
func setPool(tx *engine.Tx, state reviewrules.State) error {
	return tx.SetPool(state.ID, engine.Pool{Budget: state.Spec.Budget, Width: state.Width()})
}

func (s *Service) restorePools(tx *engine.Tx) error {
	return s.eachOpen(tx, s.Engine.Cluster.Host(), func(state reviewrules.State) error { return setPool(tx, state) })
}

// retire ends the reviews of each host that the transaction retires.
func (s *Service) retire(tx *engine.Tx) (err error) {
	for host, standing := range tx.Changes().Standings {
		if standing.Retired && err == nil {
			err = s.eachOpen(tx, host, func(state reviewrules.State) error {
				return write(tx, reviewrules.Step(state, reviewrules.HostRetired{}, tx.Now()), true)
			})
		}
	}
	return err
}

func (s *Service) eachOpen(tx *engine.Tx, host string, visit func(reviewrules.State) error) error {
	open, err := tx.Store().Reviews(s.life, tx.Now(), 0)
	for _, state := range open {
		if state.Host == host && err == nil {
			err = visit(state)
		}
	}
	return err
}

// launchWorker tells an agent its role, and keeps the forge's tokens from it.
func launchWorker(state session.State, launch *agent.Launch) {
	role := state.Role
	if role.Review == "" {
		return
	}
	launch.Schema, launch.Sealed = answer.Schema(role.Role), role.Role == drover.RoleReviewer || role.Role == drover.RoleJudge
	launch.Process.Env = append(forges.WithoutTokens(launch.Process.Env), "DROVER_ROLE="+string(role.Role))
	if role.Angle != "" {
		launch.Process.Env = append(launch.Process.Env, "DROVER_ANGLE="+role.Angle)
	}
}
