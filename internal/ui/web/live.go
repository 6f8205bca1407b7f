package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/store"
)

const (
	// A busy daemon commits far more often than a person can read.
	transcriptPace = 100 * time.Millisecond
	regionPace     = 500 * time.Millisecond
	// refreshEvery catches what only the clock changes, and a token's end.
	refreshEvery = 5 * time.Second
	writeLimit   = 30 * time.Second
	// restShare is how many times as long as an update took the next one waits.
	restShare = 3
)

// An update is one event of a page's stream. Each piece of HTML replaces the
// element that has its id, so an update that comes twice does no harm.
type update struct {
	Title string    `json:"title,omitempty"`
	Now   time.Time `json:"now,omitzero"`
	// SignedOut is the last word to a browser whose token has ended.
	SignedOut bool `json:"signedOut,omitempty"`
	// Blocks are added to the transcript if it lacks them.
	Blocks  []template.HTML `json:"blocks,omitempty"`
	Regions []template.HTML `json:"regions,omitempty"`
}

// A follower keeps one browser up to date.
type follower struct {
	page
	// sent has each region as the browser has it.
	sent map[string]template.HTML
}

func (s *Service) stream(w http.ResponseWriter, r *http.Request, p page) {
	ctx, control := r.Context(), http.NewResponseController(w)
	f, watched, pace := follower{p, map[string]template.HTML{}}, "", regionPace
	if t := p.transcript; t != nil {
		t.cursor = drover.Cursor(r.URL.Query().Get("after"))
		watched, pace = t.session, transcriptPace
	}
	changed, stop := s.Engine.Watch(watched)
	defer stop()
	// A task also changes without an event of its session's.
	tasks, stopTasks := s.Engine.Watch(store.TopicTasks)
	defer stopTasks()
	refresh, closing := time.Tick(refreshEvery), closingOf(ctx)

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	_ = control.SetReadDeadline(time.Time{}) // Or its passing would end ctx.
	for whole, begun := true, false; ; begun = true {
		began, last := time.Now(), closing.Err() != nil
		next, more, err := f.look(ctx, whole)
		if standing := s.Tokens.Stands(ctx, identity.From(ctx)); errors.As(standing, new(identity.Rejection)) {
			next = update{SignedOut: true}
		} else if err = cmp.Or(err, standing); err != nil {
			if !begun {
				s.fail(w, r, noticeOf(err))
			}
			return
		}
		next.Now = s.Engine.Now()
		_ = control.SetWriteDeadline(time.Now().Add(writeLimit))
		if f.send(w, next) != nil || control.Flush() != nil || next.SignedOut || last {
			return
		}
		if whole = false; more {
			continue
		}
		// A page that is slow to make is made less often.
		rest := time.After(max(pace, restShare*time.Since(began)))
		for due := false; !due || rest != nil; {
			select {
			case <-ctx.Done():
				return
			case <-closing.Done():
				due, rest = true, nil
			case <-rest:
				rest = nil
			case <-changed:
				due = true
			case <-tasks:
				due, whole = true, true
			case <-refresh:
				due, whole = true, true
			}
		}
	}
}

// look returns what the browser lacks, and whether there is more to read at once.
// Unless whole is set, streamed text alone leaves the regions as they are.
func (f *follower) look(ctx context.Context, whole bool) (next update, more bool, err error) {
	if f.still {
		return next, false, nil
	}
	if f.transcript != nil {
		var delta delta
		if delta, err = f.transcript.readOn(ctx); err != nil {
			return next, false, err
		}
		next.Blocks, next.Regions, more = delta.blocks, delta.states, delta.more
		if !whole && !delta.beyondText {
			return next, more, nil
		}
	}
	content, err := f.load(ctx)
	if err != nil {
		return next, false, err
	}
	regions, err := renderRegions(f.template, content)
	for name, html := range regions {
		if f.sent[name] != html {
			next.Regions = append(next.Regions, html)
		}
	}
	f.sent, next.Title = regions, content.Title()
	return next, more, err
}

func (f *follower) send(w io.Writer, next update) error {
	if f.transcript != nil {
		if _, err := fmt.Fprintf(w, "id: %s\n", f.transcript.ResumeAfter()); err != nil {
			return err
		}
	}
	data, err := json.Marshal(next)
	if err == nil {
		_, err = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	return err
}
