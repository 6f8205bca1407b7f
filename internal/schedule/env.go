package schedule

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/sys/envfile"
)

func (s *Service) envPath(key string) string { return filepath.Join(s.Home.Schedules(), key) }

func (s *Service) writeEnv(state schedulerules.State, env []string) error {
	if !state.Work.OwnEnv {
		return nil
	}
	if err := errors.Join(os.MkdirAll(s.Home.Schedules(), 0o700), envfile.Write(s.envPath(state.Key), env)); err != nil {
		return engine.ErrStore(err)
	}
	return nil
}

// readEnv returns the environment that the schedule was added with. A missing file is an error, so that
// the daemon's API key is never used in place of the person's. In a fleet, whose hosts share no files,
// each run gets its host's environment.
func (s *Service) readEnv(state schedulerules.State) ([]string, error) {
	if s.Engine.Host() != "" {
		return nil, nil
	}
	env, err := envfile.Read(s.envPath(state.Key))
	if err != nil {
		return nil, engine.ErrStore(err)
	}
	if env == nil && state.Work.OwnEnv {
		return nil, engine.Problem(drover.ProblemConflict, "The file with the schedule's environment is gone; repeat the command that added it.")
	}
	return env, nil
}

func (s *Service) removeEnv(key string) {
	if err := envfile.Remove(s.envPath(key)); err != nil {
		s.Log.Warn("cannot remove an environment file", "path", s.envPath(key), "error", err)
	}
}

// removeStrayEnvs removes what a crash left between a file and its commit.
func (s *Service) removeStrayEnvs(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	states, err := s.Store.Schedules(ctx)
	if err != nil {
		return // The first round reports it.
	}
	files, _ := os.ReadDir(s.Home.Schedules()) // There is no folder before the first schedule.
	for _, file := range files {
		if !slices.ContainsFunc(states, func(state schedulerules.State) bool { return state.Key == file.Name() }) {
			s.removeEnv(file.Name())
		}
	}
}
