package web

import (
	"context"
	"net/http"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/report"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/store"
)

type sessionsContent struct{ drover.Status }

func (sessionsContent) Title() string { return "Sessions" }

func (s *Service) sessionList(r *http.Request) (page, error) {
	all := r.URL.Query().Has("all")
	return page{template: "sessions", section: "sessions", still: all, load: func(ctx context.Context) (content, error) {
		status, err := s.Engine.Status(ctx, all, identity.Reach{All: true})
		slices.SortStableFunc(status.Sessions, func(a, b drover.Session) int { return b.CreatedAt.Compare(a.CreatedAt) })
		return sessionsContent{status}, err
	}}, nil
}

type sessionContent struct {
	drover.Session
	Needs      []drover.Need
	Chart      chart
	Transcript *transcript
	// DraftID is the id of the message that is yet to be typed.
	DraftID drover.MessageID
	// Past is set on a page of earlier events.
	Past bool
}

func (c sessionContent) Title() string { return c.Name }

// Busy reports whether there is anything to stop.
func (c sessionContent) Busy() bool { return c.Queued > 0 || c.Current != nil && c.Current.Open() }

// Open returns the messages whose wait can change without an event of theirs.
func (c sessionContent) Open() []drover.Message {
	return slices.DeleteFunc(slices.Clone(c.Messages), func(m drover.Message) bool { return !m.Open() })
}

func (s *Service) session(r *http.Request) (page, error) {
	t := &transcript{service: s, session: r.PathValue("name"), end: drover.Cursor(r.URL.Query().Get("before"))}
	draft := drover.NewMessageID()
	return page{template: "session", section: "sessions", transcript: t, still: t.end != "", load: func(ctx context.Context) (content, error) {
		session, err := s.Engine.Session(ctx, t.session)
		if err != nil {
			return nil, err
		}
		times, err := s.Recaps.Chart(ctx, store.TrackFilter{Session: t.session}, session.UpdatedAt.Add(-report.DefaultPeriod), s.now(), session)
		return sessionContent{
			Session: session, Needs: recap.OfSession(session), Transcript: t, DraftID: draft, Past: t.end != "",
			Chart: newChart(times, rowPerSession),
		}, err
	}}, nil
}
