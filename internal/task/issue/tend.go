package issue

import (
	"context"
	"errors"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/policy/holdback"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/sys/git"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
)

// A finder reads an issue from its forge.
type finder func(forge.Repository) (forge.Issue, error)

// A tending is one visit to an open issue.
type tending struct {
	*tracker
	state  issuerules.State
	task   drover.Task
	env    []string
	client forge.Repository
}

// tend does all that is due for an open issue, and returns its state. Without find, it does only what the task
// calls for. It needs the turn.
func (t *tracker) tend(ctx context.Context, state issuerules.State, find finder) (_ issuerules.State, err error) {
	ctx = identity.With(ctx, identity.Principal{Actor: state.Actor()})
	v := &tending{tracker: t, state: state}
	if v.task, err = t.taskOf(ctx, state); err != nil {
		return state, err
	}
	if end := issuerules.EndOf(v.task); end != "" && state.Phase == issuerules.Watching {
		if err := v.become(ctx, state.Release(end)); err != nil {
			return state, err
		}
	}
	if find == nil && v.state.Phase != issuerules.Releasing && !v.state.Owes(v.task) {
		return v.state, nil
	}
	err = v.visit(ctx, find)
	return v.state, err
}

func (v *tending) visit(ctx context.Context, find finder) (err error) {
	if v.env, err = v.envOf(v.state); err != nil {
		return err
	}
	if v.client, err = v.tracker.client(ctx, v.env); err != nil {
		return err
	}
	if find != nil && v.state.Phase != issuerules.Releasing {
		if err := v.follow(ctx, find); err != nil {
			return err
		}
	}
	switch {
	case v.state.Phase == issuerules.Releasing:
		return v.release(ctx)
	case v.state.Owes(v.task):
		return v.tell(ctx)
	}
	return nil
}

func (v *tending) become(ctx context.Context, next issuerules.State) (err error) {
	v.state, err = v.keep(ctx, v.state, next)
	return err
}

// follow acts on what people have done on the issue.
func (v *tending) follow(ctx context.Context, find finder) error {
	issue, err := find(v.client)
	if errors.Is(err, forge.ErrMissing) && v.state.Phase == issuerules.Claiming {
		return v.become(ctx, v.state.Release(issuerules.Closed))
	} else if err != nil {
		return err // An issue that is missing stops no work, since the token may only have lost sight of it.
	}
	sight, err := v.look(ctx, v.client, issue, v.state.Label)
	if err != nil {
		return err
	}
	switch end := v.state.Withdrawn(sight); {
	case end != "":
		return v.withdraw(ctx, end)
	case v.state.Phase == issuerules.Claiming:
		head, err := v.fetchHead(ctx, v.client, v.state, v.env)
		if err == nil {
			v.state, _, err = v.claim(identity.With(ctx, identity.Principal{Actor: v.state.Sender}), v.client, v.state, head, v.env)
		}
		return err
	}
	return v.carryOn(ctx, v.state.Answers(v.state.Notice(v.task), sight.Comments))
}

// withdraw leaves a task alone whose pull request was merged, since that closes the issue before the task has seen it land.
func (v *tending) withdraw(ctx context.Context, end issuerules.End) error {
	if v.task.Pull != nil {
		if pull, err := v.client.Pull(v.task.Pull.Number).Pull(ctx); err != nil || pull.MergeCommit != "" {
			return err
		}
	}
	return v.become(ctx, v.state.Release(end))
}

// carryOn commits the message that has some answers together with the record that they were heard. It names no
// terms and no budget, so the task's own stand.
func (v *tending) carryOn(ctx context.Context, answers []forge.Comment) error {
	if len(answers) == 0 {
		return nil
	}
	undelivered, err := v.undelivered(ctx)
	if err != nil {
		return problem.Store(err)
	}
	request := drover.Request{
		ID: drover.NewMessageID(), Session: v.state.Task, Prompt: issuerules.AnswerPrompt(undelivered, answers), Issue: v.state.Number,
		Sandbox: v.state.Sandbox, IfBusy: drover.IfBusyFollowUp, Caller: &drover.Caller{Env: v.env},
	}
	next := v.state.Hear(answers)
	err = v.Engine.Update(ctx, func(tx *engine.Tx) error {
		if _, err := admit(tx, request, engine.Source{Origin: drover.OriginPerson, Gist: issuerules.AnswerGist(answers)}); err != nil {
			return err
		}
		return write(ctx, tx, v.state, next)
	})
	if _, turnedAway := errors.AsType[notAdmitted](err); turnedAway {
		return errors.Join(err, v.client.Post(ctx, v.state.Number, issuerules.HeldMarker(answers), render.IssueHeld))
	} else if err == nil {
		v.state = next
	}
	return err
}

// undelivered returns the prompt of the task's latest message if that never reached the agent.
func (v *tending) undelivered(ctx context.Context) (string, error) {
	message, err := v.Store.LastAttempt(ctx, v.task.Message)
	if err != nil || message.DispatchState != drover.DispatchRejected {
		return "", err
	}
	content, err := v.Store.Content(ctx, v.task.Message)
	return content.Prompt, err
}

// tell posts why the task has come to rest.
func (v *tending) tell(ctx context.Context) error {
	task, notice := v.task, v.state.Notice(v.task)
	masker := text.Masker(append(v.Secrets(v.env), "FORGE_TOKEN="+v.client.Token()))
	rule := holdback.Rule{Secrets: git.SecretsOf(v.state.Dir, v.orDaemons(v.env))}
	task.Detail = rule.Mask(text.MaskCut(masker, task.Detail))
	if task.LastWords != "" { // They may have been cut in the middle of a secret, so they are cut again from the whole answer.
		message, err := v.Store.Message(ctx, task.Message)
		if err != nil {
			return problem.Store(err)
		}
		task.LastWords = words.LastWords(rule.Mask(masker.Replace(message.Text)))
	}
	// Nobody can answer on an issue that takes no comments, so that is worth a warning.
	if err := v.client.Post(ctx, v.state.Number, notice.Marker, render.IssueNotice(task, notice.Answerable)); err != nil {
		return err
	}
	next := v.state
	next.Told = notice.Marker
	return v.become(ctx, next)
}

// release stops the task if it is still open, which keeps its branch, and says so on the issue.
func (v *tending) release(ctx context.Context) (err error) {
	if task := v.task; task.State != "" && !task.State.Ended() {
		if _, err := v.Engine.Close(ctx, task.Name); err != nil {
			return err
		}
	}
	if review := v.task.Review; review != "" {
		if _, err := v.reviews.Stop(ctx, string(review)); err != nil && !isNotFound(err) {
			return err
		}
	}
	if err := v.client.Post(ctx, v.state.Number, v.state.Claim.ReleaseMarker(), farewell(v.state)); err != nil && !isFinal(err) {
		return err
	}
	v.state, err = v.finish(ctx, v.state)
	return err
}

func farewell(state issuerules.State) string {
	switch state.End {
	case issuerules.Outrun:
		return render.IssueOutrun
	case issuerules.Refused:
		return render.IssueRefused
	case issuerules.Landed:
		return render.IssueLanded(state.Task)
	case issuerules.Closed:
		return render.IssueStopped("it was closed")
	case issuerules.Unlabelled:
		return render.IssueStopped("its label was removed")
	default:
		return render.IssueStopped("its task has ended without landing")
	}
}

// finish records that nothing more is owed to an issue, and removes its environment.
func (s *Service) finish(ctx context.Context, state issuerules.State) (issuerules.State, error) {
	state, err := s.keep(ctx, state, state.Finish())
	if err == nil {
		s.envs.Remove(state.Key())
	}
	return state, err
}
