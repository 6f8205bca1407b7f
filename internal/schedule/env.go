package schedule

import (
	"context"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

// readEnv returns the environment that the schedule was added with. A missing file is an error, so that
// the daemon's API key is never used in place of the person's. In a fleet, whose hosts share no files,
// each run gets its host's environment.
func (s *Service) readEnv(state schedulerules.State) ([]string, error) {
	if s.Engine.Cluster.Host() != "" {
		return nil, nil
	}
	env, err := s.envs.Read(state.Key)
	if err != nil {
		return nil, problem.Store(err)
	}
	if env == nil && state.Work.OwnEnv {
		return nil, problem.New(drover.ProblemConflict, "The file with the schedule's environment is gone; repeat the command that added it.")
	}
	return env, nil
}

// removeStrayEnvs removes what a crash left between a file and its commit.
func (s *Service) removeStrayEnvs(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	states, err := s.Store.Schedules(ctx)
	if err != nil {
		return // The first round reports it.
	}
	var keys []string
	for _, state := range states {
		keys = append(keys, state.Key)
	}
	if err := s.envs.KeepOnly(keys); err != nil {
		s.Log.Warn("cannot remove an environment file", "error", err)
	}
}
