package handover

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/drover-sh/drover/internal/store"
)

// strayAge is how old a visit's file must be before it counts as left behind.
const strayAge = time.Minute

// Run ends each visit that is over, until ctx ends. It sleeps while there is none.
func (s *Service) Run(ctx context.Context) {
	for loaded := false; ; {
		var again <-chan time.Time
		if loaded = loaded || s.load(ctx); s.look(ctx) || !loaded {
			again = time.After(lookEvery)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.begun:
		case <-again:
		}
	}
}

// load takes up the visits that the last daemon left, and removes the files of
// those that never began.
func (s *Service) load(ctx context.Context) bool {
	unsettled, err := s.Store.SessionsOn(ctx, s.Engine.Cluster.Host())
	if err != nil {
		s.Log.Warn("cannot read the attached sessions", "error", err)
		return false
	}
	recorded := map[string]bool{}
	for _, stored := range unsettled {
		if stored.Attached {
			recorded[stored.Visit] = true
			s.watch(stored.Visit, stored.Name)
		}
	}
	files, _ := os.ReadDir(s.Home.Attached())
	for _, file := range files {
		path := visitPath(s.Home, file.Name())
		if info, err := file.Info(); err == nil && !recorded[file.Name()] && time.Since(info.ModTime()) > strayAge && !locked(path) {
			removeVisit(path)
		}
	}
	return true
}

func (s *Service) watch(visit, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visits[visit] = name
	s.begun.Notify()
}

// look reports whether any visit is left.
func (s *Service) look(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for visit, name := range s.visits {
		if locked(visitPath(s.Home, visit)) {
			continue
		}
		if err := s.release(ctx, name); err != nil {
			s.Log.Warn("cannot detach", "session", name, "error", err)
		} else if stored, err := s.Store.Session(ctx, name); errors.Is(err, store.ErrNotFound) || err == nil && stored.Visit != visit {
			delete(s.visits, visit)
		}
	}
	return len(s.visits) > 0
}
