package modelapi

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// compactionOpening is how Claude Code begins its request for a summary.
const compactionOpening = "CRITICAL: Respond with TEXT ONLY"

func (s *Server) routeAnthropic(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/messages", s.serveMessages)
	mux.HandleFunc("POST /v1/messages/count_tokens", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, anthropicUsage{Input: InputTokens})
	})
	// Clients warm their connection with a HEAD.
	mux.HandleFunc("HEAD /", func(http.ResponseWriter, *http.Request) {})
}

func (s *Server) serveMessages(w http.ResponseWriter, r *http.Request) {
	// Only a body that was read to its end lets the server see the client leave.
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	var body anthropicRequest
	if err := json.Unmarshal(data, &body); err != nil {
		writeAnthropicError(w, Failure{Status: http.StatusBadRequest, Message: err.Error()})
		return
	}
	reply := Text("ok")
	// The conversation always offers tools, and side calls never do.
	if len(body.Tools) > 0 {
		var due bool
		if reply, due = s.answer(r.Context(), body.neutral(r.Header), data); !due {
			return
		}
	}
	reply.blocks = body.withOwnShell(reply.blocks)
	if reply.window != nil {
		setUnifiedLimit(w.Header(), *reply.window)
	}
	switch {
	case reply.failure != nil:
		writeAnthropicError(w, *reply.failure)
	case body.Stream:
		streamAnthropic(r.Context(), w, body.Model, reply)
	case reply.dropped:
		panic(http.ErrAbortHandler)
	default:
		writeJSON(w, http.StatusOK, newAnthropicMessage(body.Model, reply))
	}
}

type anthropicRequest struct {
	Model    string
	Stream   bool
	Tools    []struct{ Name string }
	Messages []struct {
		Role    Role
		Content anthropicContent
	}
}

// withOwnShell names the shell tool as the request does: Bash for Claude Code,
// and bash for OpenCode.
func (a anthropicRequest) withOwnShell(blocks []block) []block {
	name := "Bash"
	for _, tool := range a.Tools {
		if strings.EqualFold(tool.Name, name) {
			name = tool.Name
		}
	}
	blocks = slices.Clone(blocks)
	for i := range blocks {
		if blocks[i].tool == shellTool {
			blocks[i].tool = name
		}
	}
	return blocks
}

// anthropicContent is a list of blocks, or a string that stands for one.
type anthropicContent []struct {
	Type    string
	Text    string
	Content anthropicContent
	IsError bool `json:"is_error"`
	Source  struct {
		MediaType string `json:"media_type"`
	}
}

func (c *anthropicContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"type":"text","text":` + string(data) + `}]`)
	}
	type blocks anthropicContent
	return json.Unmarshal(data, (*blocks)(c))
}

func (c anthropicContent) neutral(role Role) Message {
	message := Message{Role: role}
	for _, block := range c {
		switch block.Type {
		case "text":
			message.Texts = append(message.Texts, block.Text)
		case "image", "document":
			message.MediaTypes = append(message.MediaTypes, block.Source.MediaType)
		case "tool_result":
			text := strings.Join(block.Content.neutral(role).Texts, "\n")
			message.ToolResults = append(message.ToolResults, ToolResult{Text: text, Failed: block.IsError})
		}
	}
	return message
}

func (a anthropicRequest) neutral(header http.Header) Request {
	request := Request{
		Model: a.Model,
		Key:   cmp.Or(header.Get("X-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer ")),
	}
	for _, tool := range a.Tools {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, message := range a.Messages {
		request.Messages = append(request.Messages, message.Content.neutral(message.Role))
	}
	request.Compaction = strings.Contains(request.LastUserText(), compactionOpening)
	return request
}

func setUnifiedLimit(header http.Header, w window) {
	set := func(name, value string) { header.Set("Anthropic-Ratelimit-Unified-"+name, value) }
	used := strconv.FormatFloat(w.used, 'f', -1, 64)
	status := "rejected"
	switch {
	case w.calm:
		status = "allowed"
	case w.used < 1:
		status = "allowed_warning"
		set("5h-Surpassed-Threshold", used)
	}
	reset := strconv.FormatInt(w.resetsAt.Unix(), 10)
	set("Status", status)
	set("Reset", reset)
	set("Representative-Claim", "five_hour")
	set("5h-Status", status)
	set("5h-Reset", reset)
	set("5h-Utilization", used)
	if w.overage {
		set("Overage-Status", "allowed")
		return
	}
	set("Overage-Status", "rejected")
	set("Overage-Disabled-Reason", "org_level_disabled")
}

func writeAnthropicError(w http.ResponseWriter, failure Failure) {
	if failure.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((failure.RetryAfter+time.Second-1)/time.Second)))
	}
	if failure.Final {
		w.Header().Set("X-Should-Retry", "false")
	}
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	kind, message := usualAnthropicError(failure.Status)
	writeJSON(w, failure.Status, struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{cmp.Or(failure.Type, kind), cmp.Or(failure.Message, message)}})
}

func usualAnthropicError(status int) (kind, message string) {
	const overloaded = 529
	switch status {
	case http.StatusBadRequest:
		kind = "invalid_request_error"
	case http.StatusUnauthorized:
		kind = "authentication_error"
	case http.StatusPaymentRequired:
		kind = "billing_error"
	case http.StatusForbidden:
		kind = "permission_error"
	case http.StatusNotFound:
		kind = "not_found_error"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case overloaded:
		return "overloaded_error", "Overloaded"
	default:
		kind = "api_error"
	}
	return kind, http.StatusText(status)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // A client may leave at any time.
}
