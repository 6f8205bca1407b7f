package web

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
)

// A page is one view, as one request asks for it.
type page struct {
	// template names its body. Those named TEMPLATE/REGION are its live regions.
	template string
	// section is the entry of the menu that it belongs to.
	section string
	// load reads all that the templates show, as it is now.
	load func(context.Context) (content, error)
	// still is set on a page that does not change. Its stream only tells the time, and of a sign-out.
	still bool
	// transcript is set on a session's.
	transcript *transcript
}

// An opener reads a request, and does nothing that a stream would have to repeat.
type opener func(*http.Request) (page, error)

// content is what the templates of a page are given.
type content interface{ Title() string }

// frame is what the layout is given.
type frame struct {
	Template, Section string
	SignedIn          bool
	// Now lets the script correct the clock of the browser.
	Now time.Time
	// Locked is set on the page that stands in for any other until its script has asked for that.
	Locked  bool
	Content content
}

func (s *Service) show(open opener) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p, err := open(r)
		if err == nil && r.Header.Get("Accept") == "text/event-stream" {
			s.stream(w, r, p)
			return
		}
		f := frame{Template: p.template, Section: p.section, SignedIn: true, Now: s.Engine.Now()}
		if err == nil && p.transcript != nil {
			err = p.transcript.readLatest(r.Context())
		}
		if err == nil {
			f.Content, err = p.load(r.Context())
		}
		if err != nil {
			s.fail(w, r, noticeOf(err))
			return
		}
		s.write(w, http.StatusOK, f)
	})
}

func (s *Service) write(w http.ResponseWriter, status int, f frame) {
	var html bytes.Buffer
	if err := templates().ExecuteTemplate(&html, "layout", f); err != nil {
		s.Log.Error("cannot render a page", "page", f.Template, "error", err)
		http.Error(w, "The page cannot be shown; see the daemon's log.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // The browser may be gone.
}

// A notice is a page that only says why there is no other.
type notice struct {
	Status        int
	Heading, Text string
}

func (n notice) Title() string { return n.Heading }

func noticeOf(err error) notice {
	n := notice{http.StatusInternalServerError, "That did not work", err.Error()}
	if _, rejected := errors.AsType[identity.Rejection](err); rejected {
		return notSignedIn
	} else if problem, ok := errors.AsType[*drover.Problem](err); ok {
		n.Text = problem.Detail
		switch problem.Code {
		case drover.ProblemNotFound:
			n.Status, n.Heading = http.StatusNotFound, "Not found"
		case drover.ProblemStoreUnavailable, drover.ProblemShuttingDown:
			n.Status = http.StatusServiceUnavailable
		case drover.ProblemConflict:
			n.Status = http.StatusConflict
		case drover.ProblemInternal:
		default:
			n.Status = http.StatusUnprocessableEntity
		}
	}
	return n
}

// fail answers a browser with a page, and the script with a sentence.
func (s *Service) fail(w http.ResponseWriter, r *http.Request, n notice) {
	if !wantsHTML(r) {
		http.Error(w, n.Text, n.Status)
		return
	}
	s.write(w, n.Status, frame{Template: "notice", Content: n, SignedIn: n.Status != http.StatusUnauthorized && n.Status != http.StatusForbidden})
}

func wantsHTML(r *http.Request) bool { return strings.Contains(r.Header.Get("Accept"), "text/html") }

// now is in the daemon's zone, which shows until the script puts in the browser's.
func (s *Service) now() time.Time { return s.Engine.Now().Local() }
