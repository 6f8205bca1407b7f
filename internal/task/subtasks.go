package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// serverFor returns the MCP server of a task that may delegate. The daemon knows the server by its process,
// so the name in its arguments gives it no rights.
func (s *Service) serverFor(parent string) *agent.Server {
	program, err := os.Executable()
	if err != nil {
		s.Log.Warn("cannot give an agent the tools for subtasks", "task", parent, "error", err)
		return nil
	}
	return &agent.Server{Command: program, Args: []string{"mcp", "--parent=" + parent}, Env: map[string]string{"DROVER_HOME": s.Home.Dir}}
}

// Delegation returns what a session may delegate and has delegated.
func (s *Service) Delegation(ctx context.Context, name string) (session.Delegation, error) {
	state, err := s.Store.SessionAlone(ctx, name)
	if errors.Is(err, store.ErrNotFound) { // A review's checks have no session.
		err = nil
	}
	return state.Delegation, problem.Store(err)
}

// Delegate starts a subtask from its parent's folder as that is now, with its parent's rights, budget and deadline.
func (s *Service) Delegate(ctx context.Context, name string, asked drover.TaskRequest) (sent drover.SentTask, err error) {
	stored, err := s.Store.Session(ctx, name)
	if err != nil {
		return sent, problem.Session(name, err)
	}
	parent := stored.State
	if err := mayDelegate(parent); err != nil {
		return sent, err
	}
	id := idOf(fmt.Sprint(name, parent.CreatedAt.UnixMicro()), asked)
	if first, err := s.Store.Message(ctx, id); err == nil {
		return s.delegateAgain(ctx, parent, first.Message)
	} else if !errors.Is(err, store.ErrNotFound) {
		return sent, problem.Store(err)
	}
	request, head, err := s.subtaskOf(ctx, parent, id, asked)
	if err != nil {
		return sent, err
	}
	from := engine.Source{Origin: drover.OriginSubtask, Parent: name, Shares: parent.Shares, Head: head}
	return s.open(ctx, request, from, func(tx *engine.Tx, message drover.Message) error {
		parent, err := tx.Session(name)
		if err = cmp.Or(err, mayDelegate(parent)); err != nil {
			return err
		} else if limit := parent.Delegation.Limit; len(parent.Delegation.Subtasks) >= limit {
			return problem.New(drover.ProblemForbidden, "Task %s has started all the subtasks that it may (%d); do the rest yourself.", name, limit)
		}
		return tx.Step(name, session.Delegated{Name: message.Session})
	})
}

func mayDelegate(parent session.State) error {
	switch {
	case parent.Delegation.Limit == 0 || parent.Worktree == nil || parent.Worktree.Repo != "":
		return problem.New(drover.ProblemForbidden, "Session %s may start no subtasks; that takes a task in a checkout, sent with --delegate N.", parent.Name)
	case parent.Work.Phase != session.Running || parent.Work.Cut.Kind != "":
		return problem.New(drover.ProblemConflict, "Task %s can start a subtask only while its agent has a turn.", parent.Name)
	}
	return nil
}

// subtaskOf takes from the agent only what cannot widen its rights.
func (s *Service) subtaskOf(ctx context.Context, parent session.State, id drover.MessageID, asked drover.TaskRequest) (request drover.Request, head engine.Head, err error) {
	how, work := s.Engine.Git(parent), parent.Front()
	cfg := how.Sandbox.Config()
	request = drover.Request{
		ID: id, Session: taskrules.SubtaskName(parent.Name, cmp.Or(asked.Name, string(id[:6]))), Prompt: asked.Prompt, Agent: cmp.Or(asked.Agent, parent.Agent),
		Dir: parent.Dir, Policy: work.Policy, Sandbox: parent.Sandbox, Deadline: work.TermsAgain(s.Engine.Now()).Deadline,
		Worktree: true, Land: drover.LandMerge, Strategy: drover.StrategySquash, Verify: asked.Verify, Caller: &drover.Caller{Env: how.Env},
	}
	if others := cfg.Agents[parent.Agent].Fallback; request.Agent == parent.Agent {
		request.Model = cmp.Or(string(work.Model), parent.Model)
	} else if !slices.Contains(others, request.Agent) { // Another provider would see the code.
		return request, head, problem.New(drover.ProblemForbidden, "A subtask may use only %s; leave the agent out.", strings.Join(append([]string{parent.Agent}, others...), " or "))
	}
	for _, before := range asked.After {
		if before = taskrules.SubtaskName(parent.Name, before); !slices.Contains(parent.Delegation.Subtasks, before) {
			return request, head, noSubtask(parent.Name, before)
		}
		request.AfterTasks = append(request.AfterTasks, before)
	}

	repo, err := git.Open(ctx, parent.Dir, how.Env, how.Sandbox)
	if err == nil {
		head.Commit, err = repo.Snapshot(ctx)
	}
	if head.Branch = parent.Worktree.Branch; err != nil {
		return request, head, problem.Conflict(fmt.Errorf("no subtask can start from the folder of %s: %s", parent.Name, gitLine(how.Env, err)))
	}
	if asked.Verify == "" {
		cfg, err = settingsFor(ctx, repo, parent.Dir, request, "", cfg)
		request.Verify = cfg.Task.Verify
		return request, head, err
	}
	g := gate.New(s.Home, parent.Dir, how.Env, cfg.KeyFiles()...)
	g.OpenWorktree(parent.Worktree.Path)
	return request, head, allowCheck(g, cfg, work.Policy, asked.Verify)
}

func noSubtask(parent, name string) error {
	return problem.New(drover.ProblemNotFound, "Task %s has no subtask %.80q; list_tasks names those that it has.", parent, name)
}

// delegateAgain answers a repeat. A subtask that was stopped goes on, as after a retry of its parent.
func (s *Service) delegateAgain(ctx context.Context, parent session.State, first drover.Message) (sent drover.SentTask, err error) {
	latest, err := s.Engine.Latest(ctx, first.ID)
	if err == nil && (latest.Outcome == drover.OutcomeStopped || latest.Rejection != nil && latest.Rejection.Kind == drover.RejectedCancelled) {
		err = s.Engine.Update(ctx, func(tx *engine.Tx) error { return tx.Step(parent.Name, session.Delegated{Name: first.Session}) })
		if err == nil {
			_, err = s.Engine.Retry(ctx, string(latest.ID), "", &drover.Caller{Env: s.Engine.Git(parent).Env})
		}
	}
	if sent.Repeat = true; err == nil {
		sent.Task, err = s.Task(ctx, first.Session)
	}
	return sent, err
}

// StopSubtask stops one of a task's own subtasks.
func (s *Service) StopSubtask(ctx context.Context, parent, name string) (drover.Session, error) {
	delegation, err := s.Delegation(ctx, parent)
	if err != nil {
		return drover.Session{}, err
	} else if !slices.Contains(delegation.Subtasks, name) {
		return drover.Session{}, noSubtask(parent, name)
	}
	err = s.Engine.Update(ctx, func(tx *engine.Tx) error {
		return tx.Step(name, session.Stop{Detail: "Its parent's agent stopped it."})
	})
	if err != nil {
		return drover.Session{}, err
	}
	return s.Engine.Stop(ctx, name) // This waits for its end.
}

// stopSubtasks ends the subtasks' work in the commit that ends their parent's, unless that goes on under another message.
func stopSubtasks(tx *engine.Tx) error {
	for _, event := range tx.Changes().Events {
		if event.Type != drover.EventOutcome {
			continue
		}
		parent := tx.Live()[event.Session]
		if parent.Work.Phase != "" || event.Outcome == drover.OutcomeSuperseded || parent.LastMessage != cmp.Or(event.Attempt, event.Message) {
			continue
		}
		for _, name := range parent.Delegation.Subtasks {
			if tx.Live()[name].Busy() {
				if err := tx.Step(name, session.Stop{Detail: fmt.Sprintf("The work of its parent %s ended %s.", parent.Name, event.Outcome)}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *driver) gatherFamily(ctx context.Context, f *taskrules.Facts) (err error) {
	if f.Session.Parent != "" {
		parent, err := d.relative(ctx, f.Session.Parent)
		f.Parent = taskrules.ParentOf(parent.Session, parent.State)
		return err
	}
	for _, name := range f.Session.Delegation.Subtasks {
		subtask, err := d.relative(ctx, name)
		if err != nil {
			return err
		} else if subtask.Session.Name != "" {
			f.Subtasks = append(f.Subtasks, subtask)
		}
	}
	return nil
}

// relative reads the record first, so that a session which has gone on since shows it to be behind. What was
// pruned counts as closed.
func (d *driver) relative(ctx context.Context, name string) (relative taskrules.Subtask, err error) {
	if relative.State, err = d.current(ctx, name); err != nil && !errors.Is(err, store.ErrNotFound) {
		return relative, err
	}
	stored, err := d.Store.Session(ctx, name)
	if relative.Session = stored.State; errors.Is(err, store.ErrNotFound) {
		relative.Session.Closed, err = true, nil
	}
	return relative, err
}

// report lets a parent go on.
func (d *driver) report(ctx context.Context, state session.State) error {
	f := taskrules.Facts{Session: state}
	if err := d.gatherFamily(ctx, &f); err != nil {
		return err
	}
	for i, subtask := range f.Subtasks {
		message, err := d.Store.Message(ctx, subtask.Message)
		if err != nil {
			return err
		}
		f.Subtasks[i].Answer = message.Text
	}
	ended := session.SubtasksEnded{Report: taskrules.ReportOn(f.Subtasks)}
	defer d.wake.Notify()
	return d.Engine.Update(ctx, func(tx *engine.Tx) error { return tx.Step(d.name, ended) })
}
