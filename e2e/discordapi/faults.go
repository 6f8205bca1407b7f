package discordapi

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Fault spoils the bot's writes to a path until it is used up or ended.
type Fault struct {
	// Path is how the path ends, such as "/messages", and Text is part of the body.
	// Either may be empty.
	Path, Text string
	// Times is how many requests it spoils. 0 is all.
	Times int

	// Status and Code are the answer, unless RetryAfter makes it a 429.
	Status, Code int
	RetryAfter   time.Duration
	// Lost carries the request out, and then never answers.
	Lost bool

	hits int
}

// Fail adds a fault. await waits until it has struck, and end removes it.
func (s *Server) Fail(f Fault) (await, end func()) {
	s.update(func() { s.faults = append(s.faults, &f) })
	await = func() {
		s.t.Helper()
		s.await(fmt.Sprintf("a request to %q with %q", f.Path, f.Text), func() bool { return f.hits > 0 })
	}
	end = func() {
		s.update(func() { s.faults = slices.DeleteFunc(s.faults, func(other *Fault) bool { return other == &f }) })
	}
	return await, end
}

func (s *Server) faultFor(r *http.Request, body []byte) *Fault {
	for _, f := range s.faults {
		if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, f.Path) && strings.Contains(string(body), f.Text) && (f.Times == 0 || f.hits < f.Times) {
			f.hits++
			return f
		}
	}
	return nil
}

// Drop cuts the bot's connection, and keeps its session for a resume.
func (s *Server) Drop() {
	s.update(func() {
		if s.live != nil {
			s.hangUp(s.live.conn)
		}
	})
}

// AskToReconnect tells the bot to connect again and resume.
func (s *Server) AskToReconnect() {
	s.update(func() { _ = s.live.conn.WriteJSON(payload{Op: opReconnect}) })
}

// ForgetSession drops the connection, and answers its resume with Invalid Session.
func (s *Server) ForgetSession() {
	s.update(func() { clear(s.sessions) })
	s.Drop()
}

// ForgetNonces is what a few minutes do.
func (s *Server) ForgetNonces() { s.update(func() { clear(s.nonces) }) }

// SetAway makes every request of the bot's fail with 503. People can still write.
func (s *Server) SetAway(away bool) {
	if s.update(func() { s.away = away }); away {
		s.Drop()
	}
}

// BarIntent is the Message Content Intent being off in the Developer Portal.
func (s *Server) BarIntent(barred bool) { s.update(func() { s.barred = barred }) }
