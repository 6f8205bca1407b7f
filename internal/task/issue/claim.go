package issue

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
)

// claim posts an issue's claim, and makes its task if that holds the issue. advice is for the task's sender.
func (t *tracker) claim(ctx context.Context, client forge.Repository, state issuerules.State, head engine.Head, env []string) (_ issuerules.State, advice string, err error) {
	if err := client.Post(ctx, state.Number, state.Claim.Marker(), render.IssueClaimed); isFinal(err) {
		state, keepErr := t.finish(ctx, state)
		return state, "", errors.Join(err, keepErr)
	} else if err != nil {
		return state, "", err
	}
	comments, err := client.Comments(ctx, state.Number)
	if err != nil {
		return state, "", err
	}
	switch holder, _ := issuerules.Holder(comments); {
	case holder.Round < state.Claim.Round:
		return state, "", fmt.Errorf("the forge does not show drover's comment on issue %d yet; drover will look again", state.Number)
	case holder.ID != state.Claim.ID:
		state, err = t.keep(ctx, state, state.Release(issuerules.Outrun))
		return state, "", err
	}
	next, advice, err := t.send(ctx, state, head, env, false)
	if !problem.Is(err, drover.ProblemInvalidRequest) {
		return next, advice, err
	}
	t.Log.Warn("cannot make a task from an issue", "issue", state.Key(), "error", err)
	state, keepErr := t.keep(ctx, state, state.Release(issuerules.Refused))
	return state, "", errors.Join(err, keepErr)
}

// fetchHead returns the forge's default branch as it is now, since nobody may have pulled for weeks.
func (t *tracker) fetchHead(ctx context.Context, client forge.Repository, state issuerules.State, env []string) (head engine.Head, err error) {
	if state.Request.Base != "" {
		return head, nil
	}
	about, err := client.About(ctx)
	if err != nil {
		return head, err
	}
	repo, err := t.openRepo(ctx, state.Dir, env, state.Sandbox)
	if err != nil {
		return head, err
	}
	commit, err := repo.WithToken(t.place.Site(), client.Token()).Fetch(ctx, state.Remote, "refs/heads/"+about.DefaultBranch)
	return engine.Head{Commit: commit, Branch: about.DefaultBranch}, err
}

var (
	// errTried takes back the transaction of a trial that went well.
	errTried     = errors.New("it was only a trial")
	errNameTaken = errors.New("the name is taken")
)

// send commits an issue's first message together with its row. A trial commits nothing, and at best fails with [errTried].
func (t *tracker) send(ctx context.Context, state issuerules.State, head engine.Head, env []string, trial bool) (_ issuerules.State, advice string, err error) {
	repo, err := t.openRepo(ctx, state.Dir, env, state.Sandbox)
	if err != nil {
		return state, "", problem.Invalid(err)
	}
	request := *state.Request
	request.Caller = &drover.Caller{Env: env}
	// A schedule's own origin would have a task closed that has changed nothing, and so could get no answer.
	source := engine.Source{Origin: drover.OriginPerson, Schedule: state.Schedule, Head: head, Gist: state.Gist}
	for _, request.Session = range state.Names() {
		// A task that was pruned may have left its branch.
		if taken, err := repo.Source().HasBranch(ctx, "drover/"+request.Session); err != nil {
			return state, "", err
		} else if taken {
			continue
		}
		next := state.Sent(request.Session)
		err := t.Engine.Update(ctx, func(tx *engine.Tx) error {
			if _, err := tx.Session(request.Session); err == nil || engine.IsElsewhere(err) {
				return errNameTaken
			} else if !isNotFound(err) {
				return err
			}
			// This words what would keep the agent from starting.
			if _, _, err := tx.Check(request, source); err != nil {
				return err
			}
			message, err := admit(tx, request, source)
			if err != nil {
				return err
			} else if trial {
				return errTried
			}
			advice = strings.TrimSpace(message.Warning + " " + issuerules.Advice(next, tx.Changes().Messages[message.ID].SentWith().Land))
			return write(ctx, tx, state, next)
		})
		if err == nil {
			return next, advice, nil
		} else if !errors.Is(err, errNameTaken) {
			return state, "", err
		}
	}
	return state, "", problem.NameTaken(request.Session)
}

// notAdmitted is the error of a message that admission turned away.
type notAdmitted struct{ reason drover.AdmissionReason }

func (e notAdmitted) Error() string {
	if e.reason == drover.AdmissionBudgetSpent {
		return "a budget is spent; `drover status` shows which"
	}
	return fmt.Sprintf("its message would be turned away (%s); see `drover status`", e.reason)
}

// admit fails unless a message is admitted. That takes the transaction back, so the same message can be sent later.
func admit(tx *engine.Tx, request drover.Request, source engine.Source) (drover.Message, error) {
	message, _, err := tx.Send(request, source)
	if err == nil && !message.Disposition.Admitted() {
		err = notAdmitted{message.AdmissionReason}
	}
	return message, err
}
