// Package review runs code reviews. The decisions are in package reviewrules, and this package carries
// them out: it does each duty that the rules list as due, and commits each step before it acts on it.
// Reviewers, the judge and the fixer are ordinary sessions of the engine. This package adds git, the
// verify command and the forge.
package review

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/envfile"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// A Service has a goroutine for each open review.
type Service struct {
	engine.Deps
	// life ends at [Service.Close].
	life    context.Context
	end     context.CancelFunc
	drivers sync.WaitGroup

	// mu is held while a review opens or ends, so that it never has two drivers.
	mu   sync.Mutex
	runs map[drover.ReviewID]*run

	// These take a request to the right host, since in a fleet a review stays on the host that has its repository.
	stopRoute   engine.Route[string, struct{}]
	resumeRoute engine.Route[resumeOrder, drover.Review]
}

// Open carries on the reviews that the last daemon left open. They make progress once the engine runs.
func Open(ctx context.Context, deps engine.Deps) (*Service, error) {
	open, err := deps.Store.Reviews(ctx, time.Time{}, 0)
	if err != nil {
		return nil, fmt.Errorf("read reviews: %w", err)
	}
	s := &Service{Deps: deps, runs: map[drover.ReviewID]*run{}}
	s.life, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopRoute = engine.NewRoute(s.Engine, "stop-review", engine.WithoutCaller(s.stopHere))
	s.resumeRoute = engine.NewRoute(s.Engine, "resume-review", s.resumeHere)
	s.Engine.Extend(engine.Hooks{Start: s.restorePools, BeforeCommit: s.retire, Prepare: s.reviewFor, Predecessor: s.awaitVerdict, Launch: launchWorker})
	for _, state := range open {
		if state.Host == s.Engine.Cluster.Host() {
			(&run{Service: s, id: state.ID, state: state}).convertCheckouts(ctx)
			s.drive(state)
		}
	}
	folders, _ := os.ReadDir(s.Home.Reviews()) // There is none before the first review.
	for _, folder := range folders {
		if state, err := s.Store.Review(ctx, drover.ReviewID(folder.Name())); errors.Is(err, store.ErrNotFound) || err == nil && state.Final() {
			s.forget(drover.ReviewID(folder.Name()))
		}
	}
	return s, nil
}

// Close ends every git and verify process, and leaves the reviews open.
func (s *Service) Close() {
	s.mu.Lock()
	s.end()
	s.mu.Unlock()
	s.drivers.Wait()
}

func (s *Service) folder(id drover.ReviewID) string {
	return filepath.Join(s.Home.Reviews(), string(id))
}

func (s *Service) keepEnv(id drover.ReviewID, caller *drover.Caller) error {
	if caller == nil {
		return nil
	}
	return problem.Store(envFiles(s.Home, s.Log).Write(string(id), caller.Env))
}

func envFiles(h home.Home, log *slog.Logger) envfile.Files {
	return envfile.Files{Dir: h.Reviews(), Name: func(id string) string { return filepath.Join(id, "env") }, Log: log}
}

// forget removes what a review needs only while it is open or can be resumed. The folder stays if it has
// a checkout with somebody's work in it.
func (s *Service) forget(id drover.ReviewID) {
	envFiles(s.Home, s.Log).Remove(string(id))
	_ = os.Remove(s.folder(id))
}

// ForgetAll removes the environments that the reviews of a home have kept. It is for a home that no daemon will serve again.
func ForgetAll(h home.Home) {
	s := &Service{Deps: engine.Deps{Home: h, Log: slog.Default()}}
	folders, _ := os.ReadDir(h.Reviews())
	for _, folder := range folders {
		s.forget(drover.ReviewID(folder.Name()))
	}
}

func (s *Service) running(id drover.ReviewID) *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[id]
}

// drive starts the goroutine of an open review. The caller must hold mu.
func (s *Service) drive(state reviewrules.State) {
	if s.life.Err() != nil || s.runs[state.ID] != nil {
		return // The next daemon takes it up, or a resume came first.
	}
	r := &run{Service: s, id: state.ID, state: state, changed: wakeup.New(), done: make(chan struct{})}
	s.runs[state.ID] = r
	s.drivers.Go(func() { r.drive(s.life) })
}
