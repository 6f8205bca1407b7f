// Package failover moves work whose agent is spent to one of that agent's fallbacks.
//
// It keeps no record. Whether work should move follows from its session, and the move is one transaction.
package failover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// lookEvery catches what gives no event: a change of the settings, and the end of a fallback's own hold.
const lookEvery = 30 * time.Second

// Actor is who a move is on record as.
const Actor drover.Actor = "fallback"

// A Service watches the work that waits.
type Service struct {
	engine.Deps
	wake wakeup.Signal
	// told has, for each message that could not move, the causes that its session's journal has.
	told map[drover.MessageID][]string
}

// New returns a service that does nothing before [Service.Run].
func New(deps engine.Deps) *Service {
	s := &Service{Deps: deps, wake: wakeup.New()}
	deps.Engine.Extend(engine.Hooks{AfterCommit: func(changes *store.Changes) {
		if slices.ContainsFunc(changes.Events, mayStall) {
			s.wake.Notify()
		}
	}})
	return s
}

// mayStall reports whether an event can leave work waiting for an account. After an outcome, the next in line may.
func mayStall(event drover.Event) bool {
	return event.Type == drover.EventWaiting || event.Type == drover.EventHeld || event.Type == drover.EventOutcome ||
		event.Type == drover.EventResumed || event.Disposition == drover.DispositionQueued
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	ctx = identity.With(ctx, identity.Principal{Actor: Actor})
	tick := time.Tick(lookEvery)
	for {
		if err := s.look(ctx); err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot look for work to move", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		case <-tick:
		}
	}
}

func (s *Service) look(ctx context.Context) error {
	agents := s.Settings().Agents
	if !slices.ContainsFunc(slices.Collect(maps.Values(agents)), func(a config.Agent) bool { return len(a.Fallback) > 0 }) {
		return nil
	}
	status, err := s.Engine.Status(ctx, false, identity.Reach{All: true})
	told := map[drover.MessageID][]string{}
	for _, waiting := range status.Sessions {
		if wait := waiting.Wait; wait == nil || waiting.Current == nil || wait.Cause != drover.WaitContinue && wait.Cause != drover.WaitAccountHeld {
			continue
		}
		id := waiting.Current.ID
		told[id] = s.told[id]
		for _, agent := range agents[waiting.Agent].Fallback {
			if cause := s.move(ctx, waiting.Name, waiting.Agent, agent); cause != "" && !slices.Contains(told[id], cause) {
				told[id] = append(told[id], cause)
				err = s.Engine.Update(ctx, func(tx *engine.Tx) error { return tx.Step(waiting.Name, session.Noted{Text: cause}) })
			}
		}
	}
	s.told = told
	return err
}

// move gives a session to a fallback if that is due. It returns a sentence if the fallback cannot take it.
func (s *Service) move(ctx context.Context, name, from, to string) (cause string) {
	err := s.Engine.Update(ctx, func(tx *engine.Tx) error {
		state, err := tx.Session(name)
		if err != nil || state.Agent != from || !slices.Contains(tx.Fallbacks(state), to) {
			return err
		}
		return tx.Move(state.Front(), to)
	})
	if err == nil || ctx.Err() != nil || engine.IsElsewhere(err) || problem.Is(err, drover.ProblemShuttingDown) {
		return ""
	}
	return fmt.Sprintf("The work cannot move to %s. %v", to, err)
}
