package discordapi

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"time"
)

// A call is one request, with the channel and the message that its path names.
type call struct {
	*http.Request
	body    []byte
	channel *Channel
	message *Message
}

type answer struct {
	status int
	body   any
}

func failure(status, code int, message string) answer {
	return answer{status, object{"code": code, "message": message}}
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handle := range map[string]func(call) answer{
		"GET /gateway":                                 func(call) answer { return answer{http.StatusOK, object{"url": s.gatewayURL()}} },
		"GET /users/@me":                               func(call) answer { return answer{http.StatusOK, Bot.object()} },
		"GET /guilds/" + guildID + "/roles":            listRoles,
		"GET /guilds/" + guildID + "/threads/active":   s.listThreads,
		"GET /channels/{channel}":                      func(c call) answer { return answer{http.StatusOK, c.channel.object()} },
		"GET /channels/{channel}/messages":             s.listMessages,
		"POST /channels/{channel}/messages":            s.createMessage,
		"POST /channels/{channel}/typing":              showTyping,
		"PATCH /channels/{channel}/messages/{message}": s.editMessage,
		"POST /interactions/{id}/{token}/callback":     s.answerPress,

		"POST /channels/{channel}/messages/{message}/threads":              s.startThread,
		"PUT /channels/{channel}/messages/{message}/reactions/{emoji}/@me": react,
	} {
		mux.HandleFunc(strings.Replace(pattern, " ", " /api/v9", 1), func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handle) })
	}
	mux.HandleFunc("GET /gateway/", s.serveGateway)
	mux.HandleFunc("GET /attachments/{file...}", s.serveFile)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.t.Errorf("discordapi: no route for %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	return mux
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, handle func(call) answer) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var a answer
	var fault *Fault
	s.update(func() {
		switch fault = s.faultFor(r, body); {
		case s.away:
			a = failure(http.StatusServiceUnavailable, 0, "Service unavailable")
		case fault != nil && fault.RetryAfter > 0:
			seconds := fault.RetryAfter.Seconds()
			s.limitedUntil = time.Now().Add(fault.RetryAfter)
			w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(seconds)))
			w.Header().Set("X-RateLimit-Scope", "shared")
			a = answer{http.StatusTooManyRequests, object{"message": "The resource is being rate limited.", "retry_after": seconds, "global": false}}
		case fault != nil && !fault.Lost:
			a = failure(fault.Status, fault.Code, http.StatusText(fault.Status))
		default:
			a = s.carryOut(call{Request: r, body: body}, handle)
		}
	})
	if fault != nil && fault.Lost {
		<-r.Context().Done()
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if w.WriteHeader(a.status); a.body != nil {
		_ = json.NewEncoder(w).Encode(a.body) // The client may be gone.
	}
}

func (s *Server) carryOut(c call, handle func(call) answer) answer {
	if open := strings.HasSuffix(c.URL.Path, "/gateway"); !open && c.Header.Get("Authorization") != "Bot "+Token {
		return failure(http.StatusUnauthorized, 0, "401: Unauthorized")
	}
	if id := c.PathValue("channel"); id != "" {
		if c.channel = s.channels[id]; c.channel == nil {
			return failure(http.StatusNotFound, 10003, "Unknown Channel")
		}
	}
	if id := c.PathValue("message"); id != "" {
		if c.message = c.channel.find(id); c.message == nil {
			return failure(http.StatusNotFound, 10008, "Unknown Message")
		}
	}
	return handle(c)
}

func (c *Channel) find(id string) *Message {
	for _, m := range c.messages {
		if m.ID == id {
			return m
		}
	}
	return nil
}

func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Error("discordapi: the token went along with a download")
	}
	var data []byte
	if s.update(func() { data = s.files[r.PathValue("file")] }); data == nil {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(data) // The client may have read enough.
}

// malformed is an answer that a correct client never gets.
func (s *Server) malformed(c call, why string) answer {
	s.t.Errorf("discordapi: %s %s: %s\n%.500s", c.Method, c.URL.Path, why, c.body)
	return failure(http.StatusBadRequest, 50035, "Invalid Form Body")
}
