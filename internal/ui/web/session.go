package web

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/report"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

type sessionsContent struct{ drover.Status }

func (sessionsContent) Title() string { return "Sessions" }

func (s *Service) sessionList(r *http.Request) (page, error) {
	all := r.URL.Query().Has("all")
	return page{template: "sessions", section: "sessions", load: func(ctx context.Context) (content, error) {
		status, err := s.Engine.Status(ctx, all, identity.Reach{All: true})
		slices.SortStableFunc(status.Sessions, func(a, b drover.Session) int { return b.CreatedAt.Compare(a.CreatedAt) })
		return sessionsContent{status}, err
	}}, nil
}

type sessionContent struct {
	drover.Session
	// Approvals has those that wait, and Now the session's state with what can be done about it.
	Approvals  []card
	Now        card
	Chart      chart
	Transcript *transcript
	// States has its latest messages, whose state can change without an event of theirs.
	States []messageState
	// Past is set on a page of earlier events, and Takes while a message could be sent.
	Past, Takes bool
}

func (c sessionContent) Title() string { return c.Name }

// A messageState is how a message stands, with what can be done about it.
type messageState struct {
	drover.Message
	Offers offers
}

// stateOf leaves a budget's raise to the session's own offers, which go by the present halt.
func (s *Service) stateOf(ctx context.Context, m drover.Message, in session.State) (messageState, error) {
	state := messageState{Message: m}
	switch {
	case in.Role.Review != "" || m.Outcome == drover.OutcomeCompleted:
	case m.Open():
		if slices.ContainsFunc(in.Queue, func(queued *session.Message) bool { return queued.ID == m.ID }) {
			state.Offers = offers{cancelOffer(m)}
		}
	case in.Admits() && m.Raise == nil:
		last, err := s.Store.LastAttempt(ctx, m.ID)
		if err == nil && session.Retryable(last) {
			state.Offers = offers{retryOffer(m)}
		}
		return state, problem.Store(err)
	}
	return state, nil
}

func (s *Service) session(r *http.Request) (page, error) {
	t := &transcript{service: s, session: r.PathValue("name"), end: drover.Cursor(r.URL.Query().Get("before"))}
	return page{template: "session", section: "sessions", transcript: t, still: t.end != "", load: func(ctx context.Context) (content, error) {
		view, err := s.Engine.Session(ctx, t.session)
		if err != nil {
			return nil, err
		}
		c := sessionContent{Session: view, Transcript: t, Past: t.end != ""}
		if err := s.offer(ctx, &c); err != nil {
			return nil, err
		}
		times, err := s.Recaps.Chart(ctx, store.TrackFilter{Session: t.session}, view.UpdatedAt.Add(-report.DefaultPeriod), s.now(), view)
		c.Chart = newChart(times, rowPerSession)
		return c, err
	}}, nil
}

// offer adds all that can be done on a session's page.
func (s *Service) offer(ctx context.Context, c *sessionContent) error {
	stored, storedErr := s.Store.Session(ctx, c.Name)
	tasks, tasksErr := s.Tasks.Of(ctx, c.Session)
	r, err := s.newReader(ctx)
	if err = cmp.Or(problem.Store(storedErr), tasksErr, err); err != nil {
		return err
	}
	c.Takes = stored.Admits() && c.Review == ""
	c.States = make([]messageState, len(c.Messages))
	for i, m := range c.Messages {
		if c.States[i], err = s.stateOf(ctx, m, stored.State); err != nil {
			return err
		}
	}
	now := drover.Need{Session: c.Name}
	if c.Current != nil {
		now.Message = c.Current.ID
	}
	for _, need := range recap.OfSession(c.Session) {
		if need.Approval != nil {
			c.Approvals = append(c.Approvals, card{Need: need})
		} else {
			now.Text = need.Text
		}
	}
	if len(tasks) > 0 {
		now.Task, now.Message, now.Text = &tasks[0], tasks[0].Message, tasks[0].Detail
	}
	c.Now, err = r.card(ctx, now)
	// The page has a form of its own for messages.
	c.Now.Offers = slices.DeleteFunc(c.Now.Offers, func(o offer) bool { return o.Action == pathOf("sessions", c.Name, "send") })
	return err
}
