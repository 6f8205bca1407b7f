package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

// maxForm has room for the largest prompt with each byte escaped.
const maxForm = 3*drover.MaxPromptBytes + 4<<10

// An action is what a button does to the thing that its path names. It returns a sentence that names that thing.
type action func(ctx context.Context, name string, form url.Values) (done string, err error)

func (s *Service) actions() map[string]action {
	steer := func(input schedulerules.Input, done string) action {
		return func(ctx context.Context, name string, _ url.Values) (string, error) {
			_, err := s.Schedules.Steer(ctx, name, input)
			return fmt.Sprintf(done, name), err
		}
	}
	return map[string]action{
		"POST /approvals/{name}/approve": s.answer(true),
		"POST /approvals/{name}/deny":    s.answer(false),
		"POST /schedules":                s.addSchedule,
		"POST /schedules/{name}/pause":   steer(schedulerules.Pause{}, "Paused schedule %s."),
		"POST /schedules/{name}/resume":  steer(schedulerules.Resume{}, "Resumed schedule %s."),
		"POST /schedules/{name}/remove":  steer(schedulerules.Remove{}, "Removed schedule %s."),
		"POST /tasks":                    s.startTask,
		"POST /tasks/{name}/land":        s.atHead(s.land),
		"POST /tasks/{name}/propose":     s.atHead(s.propose),
		"POST /tasks/{name}/undo":        s.undoTask,
		"POST /tasks/{name}/discard":     plainly("Discarded %s.", s.Tasks.Discard),
		"POST /sessions/{name}/send":     s.send,
		"POST /sessions/{name}/comments": s.sendComments,
		"POST /sessions/{name}/go-on":    s.goOn,
		"POST /sessions/{name}/resume":   s.resume,
		"POST /sessions/{name}/stop":     plainly("Stopped %s.", s.Engine.Stop),
		"POST /sessions/{name}/close":    plainly("Closed %s.", s.Engine.Close),
		"POST /messages/{name}/cancel":   s.cancel,
		"POST /messages/{name}/retry":    s.retry,
		"POST /messages/{name}/raise":    s.raise,
		"POST /messages/{name}/undo":     s.undoMessage,
		"POST /needs/{name}/dismiss":     s.dismiss,
		"POST /reviews/{name}/stop":      plainly("Stopped %s.", s.Reviews.Stop),
		"POST /reviews/{name}/resume":    s.resumeReview,
		"POST /accounts/{name}/resume": func(ctx context.Context, name string, _ url.Values) (string, error) {
			return "One turn of account " + name + " tries now.", s.Engine.ResumeAccount(ctx, name)
		},
	}
}

// plainly is the action of a command that needs only a name.
func plainly[Result any](done string, do func(context.Context, string) (Result, error)) action {
	return func(ctx context.Context, name string, _ url.Values) (string, error) {
		_, err := do(ctx, name)
		return fmt.Sprintf(done, name), err
	}
}

func (s *Service) act(do action) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		err := r.ParseForm()
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			err = problem.New(drover.ProblemTooLarge, "That is more than a prompt may have (4 MiB); put the long part in a file that the agent can read.")
		} else if err != nil {
			err = problem.New(drover.ProblemInvalidRequest, "The form cannot be read (%v); load the page again.", err)
		}
		// A body can be held back until after a revocation.
		visitor := identity.From(r.Context())
		var done string
		if err = cmp.Or(err, s.Tokens.Stands(r.Context(), visitor)); err == nil {
			// Work that is bound to a token halts with it, and signing out must not do that.
			visitor.Token = ""
			done, err = do(identity.With(r.Context(), visitor), r.PathValue("name"), r.PostForm)
		}
		if err != nil {
			s.fail(w, r, noticeOf(err))
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, done)
	})
}

// typed undoes the CRLF that a form makes of each line's end.
func typed(form url.Values, field string) string {
	return strings.ReplaceAll(form.Get(field), "\r\n", "\n")
}

// idOf is the same when a form is sent again after a lost reply, so that its message is sent once.
func idOf(form url.Values) drover.MessageID { return drover.MessageID(form.Get("message")) }

// promptOf refuses a blank one here, since the engine would put it on record as a failure.
func promptOf(form url.Values) (string, error) {
	prompt := typed(form, "prompt")
	if strings.TrimSpace(prompt) == "" {
		return "", problem.New(drover.ProblemInvalidRequest, "Nothing was sent, since the message is blank; type one first.")
	}
	return prompt, nil
}

func typedLimit(form url.Values, limit budget.Limit) (_ drover.Budget, err error) {
	text := form.Get(string(limit.Measure))
	if limit.Amount, err = limit.Measure.Parse(text); err != nil {
		return drover.Budget{}, problem.New(drover.ProblemInvalidRequest, "%.40q is no limit in %s: %v.", text, limit.Unit(), err)
	}
	return limit.Budget(), nil
}

// typedRaise is a suggested raise with the amounts that the person has put in its place.
func typedRaise(form url.Values, suggested *drover.Raise) (raise drover.Raise, err error) {
	raise = *cmp.Or(suggested, &drover.Raise{})
	raised := raisedIn(&raise)
	for _, limit := range budget.LimitsOf(*raised) {
		chosen, err := typedLimit(form, limit)
		if err != nil {
			return raise, err
		}
		*raised = budget.Merge(*raised, chosen)
	}
	return raise, nil
}
