package web

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/undo"
)

// These are the actions that steer work which exists.

// namedLength is how much of a prompt or a call names it.
const namedLength = 60

func named(title string) string { return "“" + text.Line(title, namedLength) + "”" }

func (s *Service) answer(approve bool) action {
	return func(ctx context.Context, id string, form url.Values) (string, error) {
		a, err := s.Engine.Answer(ctx, id, approve, typed(form, "note"))
		subject := "the call " + named(cmp.Or(a.Tool.Summary, words.Tool(a.Tool)))
		if a.Question {
			subject = "the question"
		}
		return words.Sentence(fmt.Sprintf("%s of %s was %s", subject, a.Session, words.Answered(a))), err
	}
}

func (s *Service) send(ctx context.Context, name string, form url.Values) (string, error) {
	prompt, err := promptOf(form)
	if err != nil {
		return "", err
	}
	return s.followUp(ctx, drover.Request{ID: idOf(form), Session: name, Prompt: prompt, IfBusy: drover.IfBusy(form.Get("ifBusy"))})
}

// followUp opens no session.
func (s *Service) followUp(ctx context.Context, request drover.Request) (string, error) {
	if _, err := s.Engine.Session(ctx, request.Session); err != nil {
		return "", err
	}
	request.IfBusy = cmp.Or(request.IfBusy, drover.IfBusyFollowUp)
	return admitted(s.Engine.Send(ctx, request))
}

func admitted(m drover.Message, err error) (string, error) {
	switch {
	case err != nil:
		return "", err
	case !m.Disposition.Admitted() || m.Outcome == drover.OutcomeRejected:
		return "", problem.New(drover.ProblemConflict, "Not sent: %s", words.Explanation(m))
	case m.Supersedes != "":
		return fmt.Sprintf("Sent %s to %s, in place of message %s.", named(m.Title), m.Session, m.Supersedes), nil
	case m.Disposition == drover.DispositionQueued:
		return fmt.Sprintf("Queued %s for %s.", named(m.Title), m.Session), nil
	}
	return fmt.Sprintf("Sent %s to %s.", named(m.Title), m.Session), nil
}

// goOn carries work on that a guard halted, ahead of the queue and under the same terms.
func (s *Service) goOn(ctx context.Context, name string, form url.Values) (string, error) {
	state, err := s.Store.SessionAlone(ctx, name)
	if err != nil {
		return "", problem.Session(name, err)
	} else if !state.Halted() {
		return "", problem.New(drover.ProblemConflict, "Session %s is no longer halted; send it a message instead.", name)
	}
	halted, err := s.Store.Message(ctx, state.Pause.By)
	if err != nil {
		return "", problem.Store(err)
	}
	terms := halted.TermsAgain(s.Engine.Now())
	prompt := fmt.Sprintf("Carry on: %s\n\nYour last turn was halted (%s). Do not repeat what led to that, and do not redo finished steps.",
		halted.Title, state.Pause.Halt.StopReason.Caption())
	if advice := strings.TrimSpace(typed(form, "prompt")); advice != "" {
		prompt += "\n\nThe person adds:\n" + advice
	}
	_, err = s.followUp(ctx, drover.Request{
		ID: idOf(form), Session: name, Prompt: prompt, Resume: true,
		Verify: terms.Verify, Review: terms.Review, Sandbox: terms.Sandbox, Budget: terms.Budget, Deadline: terms.Deadline,
	})
	return fmt.Sprintf("The halted work of %s goes on.", name), err
}

func (s *Service) resume(ctx context.Context, name string, _ url.Values) (string, error) {
	before, err := s.Store.SessionAlone(ctx, name)
	if err != nil {
		return "", problem.Session(name, err)
	}
	if _, err := s.Engine.Resume(ctx, name, nil, drover.Raise{}); err != nil || !before.Halted() {
		return fmt.Sprintf("Session %s tries now.", name), err
	}
	halted, err := s.Engine.Message(ctx, string(before.Pause.By))
	if halted.RetriedAs != "" {
		return fmt.Sprintf("The halted work of %s goes on.", name), err
	}
	return fmt.Sprintf("Gave up %s in %s.", named(halted.Title), name), err
}

// raise gives a message more budget. One that never ran is then sent again.
func (s *Service) raise(ctx context.Context, id string, form url.Values) (string, error) {
	m, err := s.Engine.Message(ctx, id)
	if err != nil {
		return "", err
	}
	state, err := s.Store.SessionAlone(ctx, m.Session)
	if err != nil {
		return "", problem.Session(m.Session, err)
	}
	raise, err := typedRaise(form, cmp.Or(m.Raise, state.Pause.Halt.Raise()))
	if err == nil && m.RetriedAs == "" {
		_, err = s.Engine.Resume(ctx, m.Session, nil, raise)
	}
	if err == nil {
		_, err = admitted(s.Engine.Retry(ctx, id, "", nil)) // This finds the work that the resume took up, if it did.
	}
	return fmt.Sprintf("Raised the budget, and %s goes on in %s.", named(m.Title), m.Session), err
}

func (s *Service) retry(ctx context.Context, id string, form url.Values) (string, error) {
	m, err := s.Engine.Retry(ctx, id, form.Get("agent"), nil)
	done, err := admitted(m, err)
	if form.Has("agent") {
		done = fmt.Sprintf("Moved %s to agent %s.", m.Session, m.Agent)
	}
	return done, err
}

func (s *Service) cancel(ctx context.Context, id string, _ url.Values) (string, error) {
	m, err := s.Engine.Cancel(ctx, id)
	return fmt.Sprintf("Cancelled %s in %s.", named(m.Title), m.Session), err
}

func (s *Service) dismiss(ctx context.Context, name string, _ url.Values) (string, error) {
	needs, err := s.Recaps.Dismiss(ctx, name)
	if err != nil {
		return "", err
	}
	_, subject := words.Need(needs[0])
	return "Dismissed the need of " + subject + ".", nil
}

func (s *Service) undoMessage(ctx context.Context, id string, _ url.Values) (string, error) {
	result, err := s.Undo.Undo(ctx, undo.Target{Message: id}, drover.UndoRequest{})
	done := fmt.Sprintf("Took back what %s changed in %s.", result.Session, words.Count(len(result.Files), "file"))
	if left := result.Left; left.Count > 0 {
		done += " No checkpoint has " + words.List(left.First, left.Count) + "."
	}
	return done, err
}

func (s *Service) resumeReview(ctx context.Context, id string, form url.Values) (string, error) {
	review, err := s.Reviews.Review(ctx, id)
	if err != nil {
		return "", err
	}
	raise, err := typedRaise(form, review.Raise)
	if err == nil && !raise.BatchBudget.IsZero() { // A batch is raised through one of its sessions.
		_, err = s.Engine.Resume(ctx, review.Task, nil, raise)
	}
	if err == nil {
		_, err = s.Reviews.Resume(ctx, id, nil, raise.Budget)
	}
	return fmt.Sprintf("Resumed the review of %s.", cmp.Or(review.Task, review.Target)), err
}

// atHead refuses an action for a task that has other commits than the person saw.
func (s *Service) atHead(do action) action {
	return func(ctx context.Context, name string, form url.Values) (string, error) {
		task, err := s.Tasks.Task(ctx, name)
		if err != nil {
			return "", err
		} else if string(task.Head) != form.Get("head") {
			return "", problem.New(drover.ProblemConflict, "Task %s has new commits; look at them, and then try again.", name)
		}
		return do(ctx, name, form)
	}
}

func (s *Service) land(ctx context.Context, name string, form url.Values) (string, error) {
	tasks, err := s.Tasks.Land(ctx, drover.LandRequest{Tasks: []string{name}, Push: form.Has("push")})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Task %s is in the queue for %s.", name, tasks[0].Onto), nil
}

func (s *Service) propose(ctx context.Context, name string, form url.Values) (string, error) {
	_, err := s.Tasks.Propose(ctx, drover.ProposeRequest{Tasks: []string{name}, Merge: form.Has("merge")})
	if form.Has("merge") {
		return fmt.Sprintf("Task %s is merged as soon as the forge allows it.", name), err
	}
	return fmt.Sprintf("Task %s goes to a pull request.", name), err
}

func (s *Service) undoTask(ctx context.Context, name string, form url.Values) (string, error) {
	undone, err := s.Tasks.Undo(ctx, name, drover.TaskUndoRequest{Push: form.Has("push")})
	done := fmt.Sprintf("Task %s is being reverted on %s.", name, undone.Task.Onto)
	if len(undone.BuiltOn) > 0 {
		done += " These build on it: " + strings.Join(undone.BuiltOn, ", ") + "."
	}
	return done, err
}
