package task

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/wakeup"
	"github.com/drover-sh/drover/internal/sys/worktree"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// wakeQueue has a target's queue look at its tasks, and starts it if need be. It needs mu.
func (s *Service) wakeQueue(target taskrules.Target) {
	if s.queues[target] == nil {
		wake := wakeup.New()
		s.queues[target] = wake
		s.driversMu.Lock()
		s.spawn(func(ctx context.Context) { s.runQueue(ctx, taskrules.Queue{Target: target}, wake) })
		s.driversMu.Unlock()
	}
	s.queues[target].Notify()
}

// runQueue works until no task is left in a queue.
func (s *Service) runQueue(ctx context.Context, queue taskrules.Queue, wake wakeup.Signal) {
	var watch obstacleWatch
	turn := landingTurn{Service: s}
	defer turn.pass(ctx)
	for {
		s.mu.Lock()
		round, members := queue.Next(s.tasks), queue.Members(s.tasks)
		empty := len(members) == 0
		if empty {
			delete(s.queues, queue.Target)
		}
		s.mu.Unlock()
		if empty {
			return
		}
		pause := pollEvery
		if len(round.Tasks) > 0 {
			taken, err := turn.take(ctx, round.Tasks[0])
			next := queue
			if taken {
				next, err = s.play(ctx, queue, round)
			}
			switch {
			case taken && err == nil:
				if queue = next; round.Move != nil {
					turn.pass(ctx)
				}
				continue
			case err == nil:
				pause = turnPause
			case ctx.Err() == nil:
				s.Log.Warn("a merge queue will try again", "repository", queue.Target.Repo, "branch", queue.Target.Branch, "error", err)
			}
		}
		turn.pass(ctx)
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-time.After(pause):
			if slices.ContainsFunc(members, func(task taskrules.State) bool { return task.Landing.Obstacle != "" }) && watch.changed(ctx, s, members[0]) {
				queue = queue.Wake()
			}
		}
	}
}

// An obstacleWatch spares a blocked queue its rounds, which may fetch and sign, while the person changes nothing.
type obstacleWatch struct {
	seen []string
	at   time.Time
}

func (w *obstacleWatch) changed(ctx context.Context, s *Service, task taskrules.State) bool {
	seen := []string{git.Peek(task.Repo, task.Landing.Onto)}
	env, sandbox := s.tools(session.State{Name: task.Name})
	if repo, err := git.Open(ctx, task.Repo, env, sandbox); err == nil {
		paths, err := repo.InTheWay(ctx, task.Landing.Onto) // It fails during a rebase.
		seen = append(append(seen, fmt.Sprint(err)), paths...)
	}
	if slices.Equal(seen, w.seen) && time.Since(w.at) < retryEvery {
		return false
	}
	w.seen, w.at = seen, time.Now()
	return true
}

// play does one round and commits its result.
func (s *Service) play(ctx context.Context, queue taskrules.Queue, round taskrules.Round) (next taskrules.Queue, err error) {
	l := &lander{round: round, branch: queue.Target.Branch, sessions: map[string]session.State{}}
	for _, task := range slices.Concat(round.Tasks, round.Witnesses) {
		if l.sessions[task.Name], err = s.Store.SessionAlone(ctx, task.Name); err != nil {
			return queue, err
		}
	}
	// The last to ask has the freshest environment, and the check never runs less confined than a task's.
	lead := round.Tasks[len(round.Tasks)-1]
	state := l.sessions[lead.Name]
	configured := s.Engine.Git(session.State{}).Sandbox.Config().Sandbox.Mechanism
	for _, other := range l.sessions {
		state.Sandbox = taskrules.SharedSandbox(configured, state.Sandbox, other.Sandbox)
	}
	state.Worktree = new(*state.Worktree)
	state.Worktree.From = queue.Target.Repo

	var trial taskrules.Trial
	var moved taskrules.MoveResult
	env, sandbox := s.tools(state)
	if lead.InClone && (round.Move == nil || worktree.Missing(queue.Target.Repo)) {
		err = worktree.FetchTarget(ctx, *state.Worktree, l.branch, env, sandbox)
	}
	if err == nil {
		l.checker, err = s.newChecker(ctx, lead, state)
	}
	switch {
	case err != nil:
	case round.Move != nil:
		moved, err = l.move(ctx)
	default:
		err = l.try(ctx, &trial)
	}
	if ctx.Err() != nil {
		return queue, ctx.Err()
	} else if err != nil {
		trial.Trouble, moved.Trouble = gitLine(env, err), gitLine(env, err)
	}
	err = s.update(ctx, func(all taskrules.Tasks) (changed []taskrules.State, _ error) {
		if round.Move != nil {
			next, changed = queue.Moved(all, round, moved, s.Engine.Now())
		} else {
			next, changed = queue.Tried(all, round, trial, drover.NewMessageID, s.Engine.Now())
		}
		return changed, nil
	})
	return next, err
}
