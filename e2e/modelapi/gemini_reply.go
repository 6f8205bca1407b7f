package modelapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

type geminiChunk struct {
	Candidates []geminiCandidate `json:"candidates"`
	Usage      geminiUsage       `json:"usageMetadata,omitzero"`
}

type geminiCandidate struct {
	Content      geminiContent `json:"content"`
	FinishReason string        `json:"finishReason,omitempty"`
}

type geminiUsage struct {
	// Prompt includes Cached.
	Prompt int `json:"promptTokenCount"`
	Cached int `json:"cachedContentTokenCount"`
	Output int `json:"candidatesTokenCount"`
	Total  int `json:"totalTokenCount"`
}

// geminiParts splits text into words. Thoughts and calls always come whole.
func geminiParts(blocks []block) []geminiPart {
	parts := []geminiPart{}
	for _, b := range blocks {
		switch b.kind {
		case thinkingBlock:
			parts = append(parts, geminiPart{Text: b.body, Thought: true})
		case toolBlock:
			call := geminiCall{Name: b.tool, Args: json.RawMessage(b.body)}
			if b.tool == shellTool {
				call.Name = "run_shell_command"
			}
			parts = append(parts, geminiPart{FunctionCall: &call})
		case textBlock:
			for word := range strings.SplitAfterSeq(b.body, " ") {
				if word != "" {
					parts = append(parts, geminiPart{Text: word})
				}
			}
		}
	}
	return parts
}

func newGeminiChunk(parts []geminiPart) geminiChunk {
	return geminiChunk{Candidates: []geminiCandidate{{Content: geminiContent{Role: "model", Parts: parts}}}}
}

func lastGeminiChunk(reply Reply, parts []geminiPart) geminiChunk {
	chunk, used := newGeminiChunk(parts), reply.used()
	prompt := used.Input + used.CacheRead
	chunk.Usage = geminiUsage{Prompt: prompt, Cached: used.CacheRead, Output: used.Output, Total: prompt + used.Output}
	chunk.Candidates[0].FinishReason = [...]string{finished: "STOP", refused: "SAFETY", outOfTokens: "MAX_TOKENS"}[reply.stop]
	return chunk
}

func streamGemini(w http.ResponseWriter, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk geminiChunk) {
		data, _ := json.Marshal(chunk) // Nothing in a chunk can fail to marshal.
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}

	parts := geminiParts(reply.blocks)
	if reply.dropped && len(parts) > 0 {
		last := geminiParts(reply.blocks[len(reply.blocks)-1:])
		parts = parts[:len(parts)-(len(last)+1)/2]
	}
	for _, part := range parts {
		send(newGeminiChunk([]geminiPart{part}))
	}
	// A reset could overtake the chunks, so a dropped body just ends.
	if !reply.dropped {
		send(lastGeminiChunk(reply, []geminiPart{}))
	}
}

type geminiError struct {
	Code    int                 `json:"code"`
	Message string              `json:"message"`
	Status  string              `json:"status"`
	Details []geminiErrorDetail `json:"details,omitempty"`
}

type geminiErrorDetail struct {
	Type       string `json:"@type"`
	RetryDelay string `json:"retryDelay,omitempty"`
	Reason     string `json:"reason,omitempty"`
	Domain     string `json:"domain,omitempty"`
}

// writeGeminiError ignores [Failure.Final], for which the API has no word.
func writeGeminiError(w http.ResponseWriter, reply Reply) {
	const rpc = "type.googleapis.com/google.rpc."
	failure := reply.failure
	body := geminiError{
		Code:    failure.Status,
		Message: cmp.Or(failure.Message, http.StatusText(failure.Status)),
		Status:  cmp.Or(failure.Type, usualGeminiStatus(failure.Status)),
	}
	if failure.RetryAfter > 0 {
		body.Details = append(body.Details, geminiErrorDetail{Type: rpc + "RetryInfo", RetryDelay: fmt.Sprintf("%gs", failure.RetryAfter.Seconds())})
	}
	if w := reply.window; w != nil && w.used >= 1 {
		// The delay is in the text alone. Given as RetryInfo, a short one would be
		// waited out by the CLI.
		left := (max(0, time.Until(w.resetsAt)) + time.Second).Truncate(time.Second)
		body.Message = fmt.Sprintf("You have exhausted your capacity on this model. Your quota will reset after %s.", left)
		body.Details = append(body.Details, geminiErrorDetail{Type: rpc + "ErrorInfo", Reason: "QUOTA_EXHAUSTED", Domain: "cloudcode-pa.googleapis.com"})
	}
	writeJSON(w, failure.Status, struct {
		Error geminiError `json:"error"`
	}{body})
}

func usualGeminiStatus(status int) string {
	switch status {
	case http.StatusBadRequest:
		return "INVALID_ARGUMENT"
	case http.StatusUnauthorized:
		return "UNAUTHENTICATED"
	case http.StatusForbidden:
		return "PERMISSION_DENIED"
	case http.StatusNotFound:
		return "NOT_FOUND"
	case http.StatusTooManyRequests:
		return "RESOURCE_EXHAUSTED"
	case http.StatusInternalServerError:
		return "INTERNAL"
	case http.StatusServiceUnavailable:
		return "UNAVAILABLE"
	default:
		return "UNKNOWN"
	}
}
