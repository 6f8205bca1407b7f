package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

// maxForm has room for the largest prompt with each byte escaped.
const maxForm = 3*drover.MaxPromptBytes + 4<<10

// An action is what a button does to the thing that its path names. It returns
// what to tell the person.
type action func(ctx context.Context, name string, form url.Values) (done string, err error)

func (s *Service) actions() map[string]action {
	answer := func(approve bool, done string) action {
		return func(ctx context.Context, id string, form url.Values) (string, error) {
			_, err := s.Engine.Answer(ctx, id, approve, typed(form, "note"))
			return done, err
		}
	}
	steer := func(input schedulerules.Input, done string) action {
		return func(ctx context.Context, name string, _ url.Values) (string, error) {
			_, err := s.Schedules.Steer(ctx, name, input)
			return fmt.Sprintf(done, name), err
		}
	}
	return map[string]action{
		"POST /approvals/{name}/approve": answer(true, "Approved."),
		"POST /approvals/{name}/deny":    answer(false, "Denied."),
		"POST /schedules/{name}/pause":   steer(schedulerules.Pause{}, "Paused schedule %s."),
		"POST /schedules/{name}/resume":  steer(schedulerules.Resume{}, "Resumed schedule %s."),
		"POST /sessions/{name}/send":     s.send,
		"POST /sessions/{name}/stop": func(ctx context.Context, name string, _ url.Values) (string, error) {
			_, err := s.Engine.Stop(ctx, name)
			return "Stopped " + name + ".", err
		},
		"POST /sessions/{name}/resume": s.resume,
		"POST /messages/{name}/cancel": func(ctx context.Context, id string, _ url.Values) (string, error) {
			_, err := s.Engine.Cancel(ctx, id)
			return "Cancelled.", err
		},
		"POST /messages/{name}/retry": func(ctx context.Context, id string, _ url.Values) (string, error) {
			return admitted(s.Engine.Retry(ctx, id, "", nil))
		},
		"POST /accounts/{name}/resume": func(ctx context.Context, name string, _ url.Values) (string, error) {
			return "One turn of " + name + " tries now.", s.Engine.ResumeAccount(ctx, name)
		},
		"POST /needs/{name}/dismiss": func(ctx context.Context, name string, _ url.Values) (string, error) {
			_, err := s.Recaps.Dismiss(ctx, name)
			return "Dismissed " + name + ".", err
		},
		"POST /reviews/{name}/stop": func(ctx context.Context, id string, _ url.Values) (string, error) {
			_, err := s.Reviews.Stop(ctx, id)
			return "Stopped the review.", err
		},
		"POST /reviews/{name}/resume": func(ctx context.Context, id string, _ url.Values) (string, error) {
			_, err := s.Reviews.Resume(ctx, id, nil, drover.Budget{})
			return "Resumed the review.", err
		},
	}
}

// send has the form's id, so that pressing twice, or again after a lost reply, sends once.
func (s *Service) send(ctx context.Context, name string, form url.Values) (string, error) {
	if _, err := s.Engine.Session(ctx, name); err != nil {
		return "", err
	}
	return admitted(s.Engine.Send(ctx, drover.Request{
		ID: drover.MessageID(form.Get("message")), Session: name, Prompt: typed(form, "prompt"), IfBusy: drover.IfBusy(form.Get("ifBusy")),
	}))
}

// resume says so if the halted work does not go on, since its need leaves the page either way.
func (s *Service) resume(ctx context.Context, name string, _ url.Values) (string, error) {
	before, err := s.Engine.Session(ctx, name)
	if err != nil {
		return "", err
	}
	after, err := s.Engine.Resume(ctx, name, nil, drover.Raise{})
	done := "Resumed " + name + "."
	if halted := before.Current; before.State == drover.SessionHalted && halted != nil && !halted.Open() &&
		!slices.ContainsFunc(after.Messages, func(m drover.Message) bool { return m.ContinueOf == halted.ID && m.CreatedAt.After(*halted.EndedAt) }) {
		done += " Its halted message does not go on; retry it on the session's page."
	}
	return done, err
}

func admitted(message drover.Message, err error) (string, error) {
	switch {
	case err != nil:
		return "", err
	case !message.Disposition.Admitted() || message.Outcome == drover.OutcomeRejected:
		return "", problem.New(drover.ProblemConflict, "Not sent: %s", words.Explanation(message))
	case message.Supersedes != "":
		return fmt.Sprintf("It takes the place of message %s.", message.Supersedes), nil
	case message.Disposition == drover.DispositionQueued:
		return "Queued.", nil
	}
	return "Sent.", nil
}

// typed undoes the CRLF that a form makes of each line's end.
func typed(form url.Values, field string) string {
	return strings.ReplaceAll(form.Get(field), "\r\n", "\n")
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
