package task

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/forge/forges"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// passedPolls is how many polls apart the checks of a head are read once they have passed.
const passedPolls = 5

// startWatch makes sure that a task's pull request is watched, if it should be. It needs mu.
func (s *Service) startWatch(task taskrules.State) {
	if place, watched := task.Watched(); watched && !s.watches[place] {
		s.watches[place] = true
		s.driversMu.Lock()
		s.spawn(func(ctx context.Context) { s.watch(ctx, place) })
		s.driversMu.Unlock()
	}
}

// watch polls a repository for as long as tasks have pull requests there. It only notes that one has
// changed or ended. The task's own duty then reads the rest.
func (s *Service) watch(ctx context.Context, place forge.Place) {
	for round := 0; ; round++ {
		var members []taskrules.State
		s.mu.Lock()
		for _, task := range s.tasks {
			if at, watched := task.Watched(); watched && at == place {
				members = append(members, task)
			}
		}
		if len(members) == 0 {
			delete(s.watches, place)
		}
		s.mu.Unlock()
		if len(members) == 0 {
			return
		}
		p := poll{Service: s, round: round, stamps: map[forge.Repository]answer[map[int]string]{}, tips: map[taskrules.Target]answer[string]{}}
		changes := map[string]func(taskrules.State) taskrules.State{}
		for _, task := range members {
			changes[task.Name] = p.look(ctx, task)
		}
		if ctx.Err() != nil {
			return
		}
		err := s.update(ctx, func(all taskrules.Tasks) (changed []taskrules.State, _ error) {
			for name, change := range changes {
				if _, watched := all[name].Watched(); watched {
					changed = append(changed, change(all[name]))
				}
			}
			return changed, nil
		})
		if err != nil && ctx.Err() == nil {
			s.Log.Warn("cannot note what a forge has said", "repository", place.WebURL, "error", err)
		}
		if sleep.For(ctx, forges.Poll(s.Settings(), place)) != nil {
			return
		}
	}
}

// A poll asks once for what several tasks need.
type poll struct {
	*Service
	round  int
	stamps map[forge.Repository]answer[map[int]string]
	tips   map[taskrules.Target]answer[string]
}

type answer[V any] struct {
	value V
	err   error
}

func askOnce[K comparable, V any](answers map[K]answer[V], key K, ask func() (V, error)) (V, error) {
	known, asked := answers[key]
	if !asked {
		known.value, known.err = ask()
		answers[key] = known
	}
	return known.value, known.err
}

// look returns the change that a poll makes to a task.
func (p poll) look(ctx context.Context, task taskrules.State) func(taskrules.State) taskrules.State {
	stamp, ended, err := p.read(ctx, task)
	trouble := ""
	if err != nil {
		trouble = gitLine(p.Secrets(p.forgeEnv(task.Name)), err)
		p.connections.forget(task.Name)
	}
	return func(s taskrules.State) taskrules.State {
		if ended != nil && err == nil {
			return taskrules.Ended(s, *ended)
		}
		return taskrules.Stamped(s, stamp, trouble, p.Engine.Now())
	}
}

func (p poll) read(ctx context.Context, task taskrules.State) (stamp taskrules.Stamp, ended *forge.Pull, err error) {
	if task.Pull == nil { // It only waits for its next try.
		return stamp, nil, nil
	}
	c, err := p.connect(ctx, task)
	if err != nil {
		return stamp, nil, err
	}
	stamps, err := askOnce(p.stamps, c.server, func() (map[int]string, error) { return c.server.Stamps(ctx) })
	if stamp.Pull = stamps[task.Pull.Number]; err != nil {
		return stamp, nil, err
	} else if stamp.Pull == "" {
		pull, err := c.server.Pull(task.Pull.Number).Pull(ctx)
		if err != nil || pull.Open {
			return stamp, nil, err
		}
		return stamp, &pull, c.fetchMerge(ctx, task, pull)
	}
	proposal := task.Proposal
	stamp.Tip, err = askOnce(p.tips, taskrules.Target{Repo: task.Repo, Branch: proposal.Base}, func() (string, error) {
		return c.repo.Fetch(ctx, proposal.Remote, "refs/heads/"+proposal.Base)
	})
	if err != nil && !errors.Is(err, git.ErrUnknown) {
		return stamp, nil, err
	}
	if task.Pull.Checks != drover.ChecksPassed || proposal.Sight.Runs == "" || (p.round+task.Pull.Number)%passedPolls == 0 {
		runs, err := c.server.Runs(ctx, proposal.Pushed)
		if err != nil {
			return stamp, nil, err
		}
		stamp.Runs = taskrules.Digest(runs)
	}
	return stamp, nil, nil
}

// fetchMerge brings the commit that merged a pull request, since the task's followers start from it.
func (c *connection) fetchMerge(ctx context.Context, task taskrules.State, pull forge.Pull) error {
	if pull.MergeCommit == "" {
		return nil
	}
	_, err := c.repo.Fetch(ctx, task.Proposal.Remote, "refs/heads/"+pull.BaseBranch)
	if errors.Is(err, git.ErrUnknown) {
		return nil
	}
	return err
}
