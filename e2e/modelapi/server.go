// Package modelapi is a scripted model API on loopback, for tests that drive
// real agents. A script reads a [Request] and returns a [Reply], and neither
// depends on the dialect that the agent speaks.
package modelapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// patience turns a request that never comes into a failure with a reason.
const patience = time.Minute

// A Script plays the model. A server makes one call to it at a time, so it may
// keep state without a lock, and must delay with [Reply.After], not by blocking.
type Script func(Request) Reply

// Sequence gives the replies in order, and then repeats the last one. An
// agent's own retries are requests too.
func Sequence(first Reply, rest ...Reply) Script {
	replies := append([]Reply{first}, rest...)
	return func(Request) Reply {
		next := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return next
	}
}

// A Server answers the requests of a conversation from its script. It answers
// side calls, such as for titles and quotas, itself and does not record them.
type Server struct {
	// URL is the API's base address.
	URL string

	t        testing.TB
	scripted sync.Mutex
	script   Script

	mu       sync.Mutex
	requests []Request
	// arrived is closed and replaced with each request.
	arrived chan struct{}
}

// Start serves script until the test ends.
func Start(t testing.TB, script Script) *Server {
	s := &Server{t: t, script: script, arrived: make(chan struct{})}
	mux := http.NewServeMux()
	s.routeAnthropic(mux)
	s.routeOpenAI(mux)
	s.routeGemini(mux)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Requests returns the requests so far, in order.
func (s *Server) Requests() []Request {
	requests, _ := s.snapshot()
	return requests
}

// Await returns the nth request, counting from 1, once it has come.
func (s *Server) Await(n int) Request {
	s.t.Helper()
	return s.AwaitMatch(func(r Request) bool { return r.Number == n })
}

// AwaitMatch returns the first request that matches, once it has come. Like
// [testing.T.Fatal], it belongs on the test's goroutine.
func (s *Server) AwaitMatch(match func(Request) bool) Request {
	s.t.Helper()
	giveUp := time.After(patience)
	for {
		requests, arrived := s.snapshot()
		if i := slices.IndexFunc(requests, match); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrived:
		case <-giveUp:
			s.t.Fatalf("the model got %d requests, but not the awaited one", len(requests))
		}
	}
}

func (s *Server) snapshot() ([]Request, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests), s.arrived
}

// answer returns the script's reply once it is due. It reports false if the
// client left first.
func (s *Server) answer(ctx context.Context, request Request, body []byte) (Reply, bool) {
	request.Body = string(body)
	s.scripted.Lock()
	reply := s.script(s.record(request)).structuredFor(request)
	s.scripted.Unlock()
	if reply.after == nil {
		return reply, true
	}
	select {
	case <-reply.after:
		return reply, true
	case <-ctx.Done():
		return Reply{}, false
	}
}

func (s *Server) record(request Request) Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	request.Number = len(s.requests) + 1
	s.requests = append(s.requests, request)
	close(s.arrived)
	s.arrived = make(chan struct{})
	return request
}
