package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
)

type eventsInput struct {
	Session     string `query:"session" doc:"Only this session's events"`
	Message     string `query:"message" doc:"Only the events of this message's work"`
	After       string `query:"after" doc:"An event's id; Last-Event-ID outranks it"`
	Follow      bool   `query:"follow" default:"true" doc:"Wait for further events"`
	LastEventID string `header:"Last-Event-ID"`
}

func (s *server) addEventRoutes() {
	operation := s.declare("events", "GET /v1/events", "Stream events in commit order", s.overEvents())
	operation.Responses = s.replies("text/event-stream",
		"Server-sent events. The data of each is one Event, and its id is that event's cursor.", reflect.TypeFor[drover.Event]())
	huma.Register(s.huma, operation, func(ctx context.Context, in *eventsInput) (*huma.StreamResponse, error) {
		query := drover.EventQuery{
			Session: in.Session, Message: drover.MessageID(in.Message),
			After: drover.Cursor(cmp.Or(in.LastEventID, in.After)), Follow: in.Follow,
		}
		return &huma.StreamResponse{Body: func(exchange huma.Context) {
			_, w := humago.Unwrap(exchange)
			s.streamEvents(ctx, w, query)
		}}, nil
	})
}

// overEvents asks to read what the query names. A query that names nothing gets
// the events of the sessions that the caller may read.
func (s *server) overEvents() access {
	return access{drover.ScopeRead, func(r *http.Request, within identity.Reach) (string, error) {
		session, message := queryValue(r, "session"), queryValue(r, "message")
		switch {
		case message != "":
			id, session, err := s.Engine.FindMessage(r.Context(), message, within)
			// The first value counts, so the handler gets the very id that was checked.
			r.URL.RawQuery = "message=" + url.QueryEscape(id) + "&" + r.URL.RawQuery
			return session, err
		case session == "" && len(within.Sessions) > 0:
			return within.Sessions[0], nil
		}
		return session, nil
	}}
}

func (s *server) streamEvents(ctx context.Context, w http.ResponseWriter, query drover.EventQuery) {
	ctx, release := s.lease(ctx)
	defer release()
	begun, reach := false, readable(ctx)
	for page, err := range s.Engine.Events(ctx, query) {
		switch {
		case err != nil && !begun:
			writeProblem(w, leaseError(ctx, err))
			return
		case err != nil && !query.Follow:
			// A clean end would pass for the end of the journal.
			panic(http.ErrAbortHandler)
		case err != nil:
			return
		case !begun:
			begun = true
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("Cache-Control", "no-store")
		}
		page = slices.DeleteFunc(slices.Clone(page), func(event drover.Event) bool { return !reach.Covers(event.Session) })
		if writeEvents(w, page) != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
	}
}

func writeEvents(w io.Writer, events []drover.Event) error {
	for _, event := range events {
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "id: %s\ndata: %s\n\n", event.Cursor, data); err != nil {
			return err
		}
	}
	return nil
}
