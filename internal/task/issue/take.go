package issue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
)

// A taking is one request to make tasks from issues.
type taking struct {
	*tracker
	request          drover.IssuesRequest
	schedule, remote string
	// env is nil if the daemon's stands in.
	env    []string
	client forge.Repository
	// head is fetched for the first issue that needs it.
	head engine.Head
}

// Take makes tasks from issues, each after those that it depends on, and says what became of each. schedule
// names the schedule that asks, if any. After an error, the tasks that were made stay.
func (s *Service) Take(ctx context.Context, request drover.IssuesRequest, schedule string) ([]drover.Issue, error) {
	t, err := s.newTaking(ctx, request, schedule)
	if err != nil {
		return nil, err
	}
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.wake.Notify()
	defer t.turn.Release(1)
	results, err := t.takeAll(ctx)
	if err != nil {
		t.forgetClients()
	}
	if taken := slices.DeleteFunc(slices.Clone(results), func(r drover.Issue) bool { return r.State != drover.IssueTaken }); err != nil && len(taken) > 0 {
		err = fmt.Errorf("%s had been made when this failed, and sending again takes the rest: %s", words.Count(len(taken), "task"), s.line(err, t.env))
	}
	return results, s.worded(err, request)
}

func (t *taking) takeAll(ctx context.Context) (results []drover.Issue, err error) {
	issues, results, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	var free []int
	blockers := issuerules.Blockers{}
	for _, issue := range issues {
		result, err := t.screen(ctx, issue)
		if err == nil && result.State == "" {
			blockers[issue.Number], err = t.client.Blockers(ctx, issue.Number)
		}
		if result, err = t.outcome(issue, result, err); err != nil {
			return nil, err
		} else if result.State == "" {
			free = append(free, issue.Number)
		} else {
			results = append(results, result)
		}
	}
	for _, number := range blockers.Order(free) {
		issue := issues[slices.IndexFunc(issues, func(issue forge.Issue) bool { return issue.Number == number })]
		result, err := t.take(ctx, number, blockers)
		if result, err = t.outcome(issue, result, err); err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

// list returns the issues that the request is about, and a result for each number that is none.
func (t *taking) list(ctx context.Context) (issues []forge.Issue, results []drover.Issue, err error) {
	if results = []drover.Issue{}; t.request.Label != "" {
		issues, err = t.client.Issues(ctx, t.request.Label)
		return issues, results, err
	}
	for i, number := range t.request.Numbers {
		if slices.Contains(t.request.Numbers[:i], number) {
			continue
		}
		switch issue, err := t.client.Issue(ctx, number); {
		case err == nil:
			issues = append(issues, issue)
		case errors.Is(err, forge.ErrMissing):
			results = append(results, drover.Issue{Number: number, State: drover.IssueSkipped, Detail: words.Sentence(t.line(err, t.env))})
		default:
			return nil, nil, err
		}
	}
	return issues, results, nil
}

// outcome completes an issue's result. An error that concerns this issue alone becomes that, so that it holds up no other.
func (t *taking) outcome(issue forge.Issue, result drover.Issue, err error) (drover.Issue, error) {
	switch _, turnedAway := errors.AsType[notAdmitted](err); {
	case errors.Is(err, errStale):
		result, err = drover.Issue{State: drover.IssueKnown, Detail: words.Sentence(err.Error())}, nil
	case turnedAway, engine.IsElsewhere(err):
		result, err = drover.Issue{State: drover.IssueWaiting, Detail: words.Sentence(err.Error())}, nil
	case isFinal(err):
		result, err = drover.Issue{State: drover.IssueSkipped, Detail: words.Sentence(t.line(err, t.env))}, nil
	}
	result.Number, result.URL, result.Title = issue.Number, issue.URL, issuerules.Title(issue)
	return result, err
}

// screen returns a result without a state if an issue may be claimed. It first does what is owed for an earlier
// claim, since that may just have ended.
func (t *taking) screen(ctx context.Context, issue forge.Issue) (drover.Issue, error) {
	last, err := t.Store.Issue(ctx, issuerules.Key(t.place, issue.Number))
	if err != nil {
		return drover.Issue{}, problem.Store(err)
	}
	if t.owns(last) {
		if last, err = t.renew(ctx, last, issue); err != nil {
			return drover.Issue{}, err
		}
	}
	if task, busy, err := t.busy(ctx, last); err != nil || busy {
		return drover.Issue{State: drover.IssueKnown, Task: task.Name}, err
	}
	sight, err := t.look(ctx, t.client, issue, t.request.Label)
	verdict := issuerules.Judge(sight, t.request.Label, last)
	return drover.Issue{State: verdict.State, Detail: verdict.Detail}, err
}

// busy reports whether an issue has an open task, or a live host has something to do for it.
func (t *taking) busy(ctx context.Context, state issuerules.State) (task drover.Task, busy bool, err error) {
	task, err = t.taskOf(ctx, state)
	tended := t.owns(state) || state.Open() && engine.IsElsewhere(t.Engine.Cluster.OnlyOn(ctx, state.Host))
	return task, tended || task.State != "" && !task.State.Ended(), err
}

// renew gives an open issue the sender's environment, which may have a newer token, and does what is due for it.
func (t *taking) renew(ctx context.Context, state issuerules.State, issue forge.Issue) (issuerules.State, error) {
	// A schedule that merely comes upon somebody else's issue leaves its environment alone.
	if kept, _ := t.envs.Read(state.Key()); (t.schedule == "" || t.schedule == state.Schedule) && !slices.Equal(kept, t.env) {
		if err := t.envs.Write(state.Key(), t.env); err != nil {
			return state, problem.Store(err)
		}
	}
	// The tracker tries again whatever fails here, and warns of it.
	state, _ = t.tend(ctx, state, func(forge.Repository) (forge.Issue, error) { return issue, nil })
	return state, ctx.Err()
}

// take claims an issue and makes its task, unless it must wait.
func (t *taking) take(ctx context.Context, number int, blockers issuerules.Blockers) (drover.Issue, error) {
	tasks, err := t.tasksOf(ctx, blockers.Of(number))
	if err != nil {
		return drover.Issue{}, err
	}
	after, waits := blockers.After(number, tasks)
	if waits != "" {
		return drover.Issue{State: drover.IssueWaiting, Detail: waits}, nil
	}
	last, err := t.Store.Issue(ctx, issuerules.Key(t.place, number))
	if err != nil {
		return drover.Issue{}, problem.Store(err)
	}
	if _, busy, err := t.busy(ctx, last); err != nil || busy {
		return drover.Issue{}, cmp.Or(err, errStale)
	}
	state, verdict, err := t.plan(ctx, number, last, after)
	if err != nil || verdict.Round == 0 {
		return drover.Issue{State: verdict.State, Detail: verdict.Detail}, err
	}
	if t.head == (engine.Head{}) {
		if t.head, err = t.fetchHead(ctx, t.client, state, t.env); err != nil {
			return drover.Issue{}, err
		}
	}
	// Nothing is posted for a task that could not be made.
	if _, _, err := t.send(ctx, state, t.head, t.env, true); !errors.Is(err, errTried) {
		return drover.Issue{}, err
	}
	if err := t.envs.Write(state.Key(), t.env); err != nil {
		return drover.Issue{}, problem.Store(err)
	}
	if _, err := t.keep(ctx, last, state); err != nil {
		t.envs.Remove(state.Key())
		return drover.Issue{}, err
	}
	state, advice, err := t.claim(ctx, t.client, state, t.head, t.env)
	if state.End == issuerules.Outrun {
		return drover.Issue{State: drover.IssueKnown, Detail: "Another drover took it first."}, err
	} else if err != nil && state.Phase == issuerules.Claiming {
		err = fmt.Errorf("drover will try again to make a task of issue %d, since this failed: %w", number, err)
	}
	return drover.Issue{State: drover.IssueTaken, Task: state.Task, Detail: advice}, err
}

// tasksOf names, for each of some issues, the task on whose work another can build.
func (t *taking) tasksOf(ctx context.Context, numbers []int) (map[int]string, error) {
	tasks := map[int]string{}
	for _, number := range numbers {
		state, err := t.Store.Issue(ctx, issuerules.Key(t.place, number))
		if err != nil {
			return nil, problem.Store(err)
		}
		task, err := t.taskOf(ctx, state)
		if err != nil {
			return nil, err
		} else if issuerules.EndOf(task) != issuerules.Dropped && state.Dir == t.request.Request.Dir && state.Host == t.Engine.Cluster.Host() {
			tasks[number] = task.Name
		}
	}
	return tasks, nil
}

// plan reads an issue afresh, and returns the state in which it is claimed if the verdict allows that.
func (t *taking) plan(ctx context.Context, number int, last issuerules.State, after []string) (state issuerules.State, verdict issuerules.Verdict, err error) {
	// The text is read before the labelling, so that the labelling shows any edit which the text has.
	issue, err := t.client.Issue(ctx, number)
	if err != nil {
		return state, verdict, err
	}
	label := t.request.Label
	sight, err := read(ctx, t.client, issue, label)
	if verdict = issuerules.Judge(sight, label, last); err != nil || verdict.Round == 0 {
		return state, verdict, err
	}
	labellings := make([]forge.Labelling, len(issue.Labels))
	for i, name := range issue.Labels {
		if strings.EqualFold(name, label) {
			labellings[i] = sight.Labelling
		} else if labellings[i], err = t.client.Labelling(ctx, issue, name); err != nil {
			return state, verdict, err
		}
	}
	request := t.request.Request
	state = issuerules.State{
		Host: t.Engine.Cluster.Host(), Place: t.place, Remote: t.remote, Dir: request.Dir, Number: number, Phase: issuerules.Claiming,
		Claim: issuerules.NewClaim(verdict.Round, drover.NewMessageID(), label, labellings), Label: label, Labelling: sight.Labelling.ID,
		Sandbox: request.Sandbox, Sender: identity.From(ctx).Actor, Schedule: t.schedule, OwnEnv: len(t.env) > 0,
	}
	return state.Asking(sight, request, after), verdict, nil
}

// isFinal reports whether the forge would answer the same again.
func isFinal(err error) bool {
	return errors.Is(err, forge.ErrMissing) || errors.Is(err, forge.ErrRefused)
}

func isNotFound(err error) bool {
	return errors.Is(err, store.ErrNotFound) || problem.Is(err, drover.ProblemNotFound)
}
