// Package awake keeps the machine from sleeping while work is open.
package awake

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
)

const (
	// startDelay spares a short message the cost of a process.
	startDelay = 2 * time.Second
	// linger bridges the gap between two tasks, and lets the last notification
	// out before a machine that is overdue goes to sleep.
	linger = 30 * time.Second
	// recheckEvery is how late open work notices a changed config or a lost hold.
	recheckEvery = 10 * time.Second
	// retryAfter is long, since a try may put a password dialog on the screen.
	retryAfter = 10 * time.Minute
)

// A Service holds the machine awake.
type Service struct {
	working   func() (bool, <-chan struct{})
	config    *config.File
	inhibitor inhibitor
	log       *slog.Logger
	// warning is set from a failure until the next success.
	warning atomic.Pointer[string]

	// Only Run may use these. release and lost are nil unless the machine is held.
	release func()
	lost    <-chan struct{}
	retryAt time.Time
}

// New returns a service that does nothing before [Service.Run].
func New(deps engine.Deps) *Service {
	return &Service{working: deps.Engine.Working, config: deps.Config, inhibitor: systemProgram(deps.Env, deps.Tracker), log: deps.Log}
}

// Run follows the engine's work until ctx ends. With none open it sets no timer.
func (s *Service) Run(ctx context.Context) {
	defer s.letGo()
	var due <-chan time.Time
	for wasWorking := false; ; {
		working, changed := s.working()
		switch {
		case working == wasWorking:
		case working:
			due = time.After(startDelay)
			// A person who is about to leave should hear of a missing program now.
			if s.shouldTry() {
				s.report(s.inhibitor.check())
			}
		case s.release != nil:
			due = time.After(linger)
		default:
			due = nil
		}
		wasWorking = working

		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-s.lost:
			s.letGo()
		case <-due:
			if due = nil; working {
				s.keep(ctx)
				due = time.After(recheckEvery)
			} else {
				s.letGo()
			}
		}
	}
}

// Warnings say that open work is not protected from sleep.
func (s *Service) Warnings() []string {
	warning := s.warning.Load()
	if working, _ := s.working(); warning == nil || !working || !s.enabled() {
		return nil
	}
	return []string{*warning}
}

// keep makes the hold agree with the config.
func (s *Service) keep(ctx context.Context) {
	if !s.enabled() {
		s.letGo()
	} else if s.shouldTry() {
		var err error
		if s.release, s.lost, err = s.inhibitor.hold(ctx); err == nil {
			s.warning.Store(nil)
		} else if ctx.Err() == nil {
			s.report(err)
		}
	}
}

func (s *Service) shouldTry() bool {
	return s.release == nil && !time.Now().Before(s.retryAt) && s.enabled()
}

func (s *Service) enabled() bool {
	cfg, _ := s.config.Load()
	return cfg.KeepAwake
}

func (s *Service) report(err error) {
	if err == nil {
		return
	}
	s.retryAt = time.Now().Add(retryAfter)
	warning := fmt.Sprintf("drover cannot keep this machine awake (%s), so work waits while it sleeps; "+
		"keep_awake = false in config.toml silences this.", strings.TrimSuffix(err.Error(), "."))
	if s.warning.Swap(&warning) == nil {
		s.log.Warn(warning)
	}
}

func (s *Service) letGo() {
	if s.release != nil {
		s.release()
	}
	s.release, s.lost = nil, nil
}
