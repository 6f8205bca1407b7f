package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/policy/gate"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/confine"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/home"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// repeatsFor is how long after a task has ended the same request still means that task.
const repeatsFor = time.Hour

// Send makes the task that an agent of the person's own asks for.
func (s *Service) Send(ctx context.Context, asked drover.TaskRequest) (sent drover.SentTask, err error) {
	caller := cmp.Or(asked.Caller, &drover.Caller{})
	if caller.Dir == "" {
		return sent, problem.NoFolder()
	}
	dir := home.Resolve(caller.Dir)
	request := drover.Request{Session: asked.Name, Prompt: asked.Prompt, Agent: asked.Agent, AfterTasks: asked.After, Worktree: true, Caller: caller}
	if request.ID, sent, err = s.findSent(ctx, dir, asked); err != nil || sent.Repeat {
		return sent, err
	}
	if asked.Verify != "" {
		cfg, env := s.Settings(), s.Env
		if caller.Env != nil {
			env = caller.Env
		}
		repo, err := git.Open(ctx, dir, cfg.WithoutSecrets(env), confine.New(s.Home, cfg, ""))
		if err != nil {
			return sent, problem.Invalid(err)
		}
		if cfg, err = settingsFor(ctx, repo, dir, request, "", cfg); err != nil {
			return sent, err
		}
		if err := allowCheck(gate.New(s.Home, dir, env, cfg.KeyFiles()...), cfg, cfg.Task.Policy, asked.Verify); err != nil {
			return sent, err
		}
		request.Verify = taskrules.BothChecks(cfg.Task.Verify, asked.Verify)
	}
	return s.open(ctx, request, engine.Source{Origin: drover.OriginPerson}, func(*engine.Tx, drover.Message) error { return nil })
}

// findSent returns the task that the same request has made, or else an id for its message.
func (s *Service) findSent(ctx context.Context, dir string, asked drover.TaskRequest) (drover.MessageID, drover.SentTask, error) {
	for generation := 0; ; generation++ {
		id := idOf(fmt.Sprint(generation, dir), asked)
		message, err := s.Store.Message(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			return id, drover.SentTask{}, nil
		} else if err != nil {
			return "", drover.SentTask{}, problem.Store(err)
		}
		task, err := s.Task(ctx, message.Session)
		if err != nil || !task.State.Ended() || s.Engine.Now().Sub(task.UpdatedAt) < repeatsFor {
			return id, drover.SentTask{Task: task, Repeat: true}, err
		}
	}
}

// idOf is the same for the same request in the same place, since a tool call has no id that outlasts a repeat.
func idOf(place string, asked drover.TaskRequest) drover.MessageID {
	return drover.MessageID(text.Digest(fmt.Sprintf("%q", append([]string{place, asked.Prompt, asked.Name, asked.Verify, asked.Agent}, asked.After...))))
}

// allowCheck holds a command that an agent names to the tool policy, since a check passes no gate when it runs.
func allowCheck(g *gate.Gate, cfg config.Config, policyName, line string) error {
	policy, err := cfg.Policies.Get(policyName)
	if err != nil {
		return problem.Invalid(err)
	}
	g.Allow(cfg.Sandbox.Write, cfg.Sandbox.Read)
	if verdict := g.Decide(policy, tool.Call{Name: "verify", Kind: drover.ToolExecute, Command: line}); verdict.Action != drover.ActionAllow {
		return problem.New(drover.ProblemForbidden, "The tool policy (%s) does not let that check run unasked; give another, or leave it out.", verdict.Rule)
	}
	return nil
}

// open sends the message that opens a task, and commits also with it. What is turned away leaves no record.
func (s *Service) open(ctx context.Context, request drover.Request, from engine.Source, also func(*engine.Tx, drover.Message) error) (sent drover.SentTask, err error) {
	var message drover.Message
	err = s.Engine.Update(ctx, func(tx *engine.Tx) (err error) {
		_, missing := tx.Session(request.Session)
		switch message, sent.Repeat, err = tx.Send(request, from); {
		case sent.Repeat:
			return nil
		case missing == nil: // It would be a follow-up, to work that may be somebody else's.
			return problem.New(drover.ProblemConflict, "There is already a session %s; choose another name, or leave it out.", request.Session)
		case err != nil:
			return err
		case !message.Disposition.Admitted():
			return problem.New(drover.ProblemConflict, "No task was made. %s", message.Reason)
		}
		return also(tx, message)
	})
	if err == nil {
		sent.Warning = message.Warning
		sent.Task, err = s.Task(ctx, message.Session)
	}
	return sent, err
}
