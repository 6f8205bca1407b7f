// Package handover passes conversations between a person and drover.
//
// Adopting finds a conversation in an agent's own files. Attaching has two
// sides: a [Seat] runs the agent's interface in the person's terminal, and the
// [Service] keeps the session suspended until that is gone. They share only a
// file, so either can outlive the other.
package handover

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/launch"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// lookEvery is how often a visit is looked at, since other programs give no signal.
const lookEvery = time.Second

func adapters() launch.Adapters { return launch.RealAdapter }

// A Service is the daemon's part.
type Service struct {
	engine.Deps
	// giving is held from seeing that no session has a conversation until one does.
	giving sync.Mutex

	mu sync.Mutex
	// visits has the session of each visit that may still be on record.
	visits map[string]string
	begun  wakeup.Signal
}

// New returns a service that ends no visit by itself before [Service.Run].
func New(deps engine.Deps) *Service {
	return &Service{Deps: deps, visits: map[string]string{}, begun: wakeup.New()}
}

// Attach suspends a session for a visit whose lock is held.
func (s *Service) Attach(ctx context.Context, name string, request drover.AttachRequest) (drover.Visit, error) {
	if !isVisit(request.Visit) || !locked(visitPath(s.Home, request.Visit)) {
		return drover.Visit{}, problem.New(drover.ProblemInvalidRequest,
			"Nothing holds the lock of the visit %.40q in %s; attach on the daemon's machine.", request.Visit, s.Home.Attached())
	}
	// An agent that has no interface may also be unable to resume, so it must not be ended.
	summary, err := s.Engine.Session(ctx, name)
	if err != nil {
		return drover.Visit{}, err
	}
	if err := adapters().CheckInterface(s.Settings(), summary); err != nil {
		return drover.Visit{}, problem.Invalid(err)
	}
	// The last visitor may have gone only a moment ago.
	if err := s.release(ctx, name); err != nil {
		return drover.Visit{}, err
	}
	// A wait ends with its caller, so there is nothing to watch for until then.
	defer s.watch(request.Visit, name)
	visit, err := s.suspend(ctx, name, request)
	if visit.Free {
		s.syncWorktree(ctx, name)
	}
	return visit, err
}

// Detach ends a session's visit if it is over, and otherwise changes nothing.
func (s *Service) Detach(ctx context.Context, name string) (drover.Session, error) {
	if err := s.release(ctx, name); err != nil {
		return drover.Session{}, err
	}
	return s.Engine.Session(ctx, name)
}

func (s *Service) release(ctx context.Context, name string) error {
	s.giving.Lock()
	defer s.giving.Unlock()
	stored, err := s.Store.Session(ctx, name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return nil
	case err != nil:
		return problem.Store(err)
	case !stored.Attached || stored.Host != s.Engine.Cluster.Host():
		return nil
	}
	path := visitPath(s.Home, stored.Visit)
	if locked(path) {
		return nil
	}
	left := readNote(path)
	if left.inUse() {
		return nil
	}
	s.syncWorktree(ctx, name)
	detach := session.Detach{Visit: stored.Visit, Worked: left.worked()}
	if moved := left.movedTo(); moved != "" {
		if owner, err := s.owner(ctx, moved); err != nil {
			return err
		} else if owner == "" {
			detach.MovedTo = moved
		}
	}
	if err := s.step(ctx, name, detach); err != nil {
		return err
	}
	removeVisit(path)
	return nil
}
