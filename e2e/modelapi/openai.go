package modelapi

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"time"
)

func (s *Server) routeOpenAI(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/responses", s.serveResponses)
}

func (s *Server) serveResponses(w http.ResponseWriter, r *http.Request) {
	// Only a body that was read to its end lets the server see the client leave.
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var body openAIRequest
	if err := json.Unmarshal(data, &body); err != nil {
		writeOpenAIError(w, Failure{Status: http.StatusBadRequest, Message: err.Error()}, nil)
		return
	}
	request, reply := body.neutral(r.Header), Text("ok")
	// The conversation always offers tools, and side calls never do.
	if len(request.Tools) > 0 || request.Compaction {
		var due bool
		if reply, due = s.answer(r.Context(), request, data); !due {
			return
		}
	}
	if reply.window != nil {
		setCodexLimit(w.Header(), *reply.window)
	}
	if reply.failure != nil {
		writeOpenAIError(w, *reply.failure, reply.window)
		return
	}
	streamOpenAI(r.Context(), w, body.tools(), reply)
}

func setCodexLimit(header http.Header, w window) {
	header.Set("X-Codex-Primary-Used-Percent", strconv.FormatFloat(w.used*100, 'f', 1, 64))
	header.Set("X-Codex-Primary-Window-Minutes", "300")
	header.Set("X-Codex-Primary-Reset-At", strconv.FormatInt(w.resetsAt.Unix(), 10))
	header.Set("X-Codex-Credits-Has-Credits", strconv.FormatBool(w.overage))
	header.Set("X-Codex-Credits-Unlimited", "false")
}

type openAIError struct {
	Type     string `json:"type,omitempty"`
	Code     string `json:"code,omitempty"`
	Message  string `json:"message"`
	ResetsAt int64  `json:"resets_at,omitempty"`
}

// writeOpenAIError sends the Type of a failure as its code too, since clients
// look for some causes in the one and for some in the other.
func writeOpenAIError(w http.ResponseWriter, failure Failure, limit *window) {
	if failure.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((failure.RetryAfter+time.Second-1)/time.Second)))
	}
	if failure.Final {
		w.Header().Set("X-Should-Retry", "false")
	}
	detail := openAIError{
		Type:    cmp.Or(failure.Type, usualOpenAIError(failure.Status)),
		Code:    failure.Type,
		Message: cmp.Or(failure.Message, http.StatusText(failure.Status), "Overloaded"),
	}
	if limit != nil && limit.used >= 1 {
		detail = openAIError{Type: "usage_limit_reached", Message: "The usage limit has been reached", ResetsAt: limit.resetsAt.Unix()}
	}
	writeJSON(w, failure.Status, struct {
		Error openAIError `json:"error"`
	}{detail})
}

func usualOpenAIError(status int) string {
	switch {
	case status == http.StatusTooManyRequests:
		return "rate_limit_exceeded"
	case status < http.StatusInternalServerError:
		return "invalid_request_error"
	default:
		return "server_error"
	}
}

// isCodexCompaction reads the purpose that Codex states for each request.
func isCodexCompaction(header http.Header) bool {
	var metadata struct {
		Kind string `json:"request_kind"`
	}
	return json.Unmarshal([]byte(header.Get("X-Codex-Turn-Metadata")), &metadata) == nil && metadata.Kind == "compaction"
}
