package claude

import (
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
)

// promptUUID is the message's name on the wire and in the transcript. It must
// never change, or a later version could not find what an earlier one sent.
func promptUUID(id drover.MessageID) string { return derivedUUID("drover:message:" + string(id)) }

func compactUUID(id drover.MessageID) string { return derivedUUID("drover:compact:" + string(id)) }

func derivedUUID(name string) string { return uuid.NewSHA1(uuid.NameSpaceURL, []byte(name)).String() }

type userMessage struct {
	Type    frameType `json:"type"`
	UUID    string    `json:"uuid"`
	Message userBody  `json:"message"`
	Parent  *string   `json:"parent_tool_use_id"`
	// Verbatim keeps the CLI from finding a command or an @file in the text.
	Verbatim bool `json:"client_composed,omitempty"`
}

type userBody struct {
	Role    string      `json:"role"`
	Content []userBlock `json:"content"`
}

type userBlock struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitempty"`
	Title  string `json:"title,omitempty"`
	Source source `json:"source,omitzero"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func newUserMessage(id, text string, files []agent.Attachment) userMessage {
	var blocks []userBlock
	for _, file := range files {
		blocks = append(blocks, attachmentBlock(file))
	}
	// The CLI looks for a slash command in the last block.
	if text != "" {
		blocks = append(blocks, userBlock{Type: "text", Text: text})
	}
	return userMessage{Type: frameUser, UUID: id, Message: userBody{Role: "user", Content: blocks}}
}

func attachmentBlock(file agent.Attachment) userBlock {
	encoded := source{Type: "base64", MediaType: file.MediaType, Data: file.Data}
	switch {
	case strings.HasPrefix(file.MediaType, "image/"):
		return userBlock{Type: "image", Source: encoded}
	case strings.HasPrefix(file.MediaType, "text/"):
		return userBlock{Type: "text", Text: fmt.Sprintf("Attached file %q:\n%s", file.Name, file.Data)}
	default:
		return userBlock{Type: "document", Title: file.Name, Source: encoded}
	}
}

type request struct {
	Type frameType   `json:"type"`
	ID   string      `json:"request_id"`
	Body requestBody `json:"request"`
}

type requestBody struct {
	Subtype      string `json:"subtype"`
	Hooks        hooks  `json:"hooks,omitzero"`
	CancelQueued bool   `json:"cancel_queued,omitempty"`
	// SkipBehaviors spares get_usage a scan of a week's transcripts, and Detached
	// keeps later lines from waiting for its answer.
	SkipBehaviors bool `json:"skip_behaviors,omitempty"`
	Detached      bool `json:"detached,omitempty"`
}

type hooks struct {
	PreToolUse    []hook `json:"PreToolUse"`
	PostToolBatch []hook `json:"PostToolBatch"`
}

type hook struct {
	Callbacks      []string `json:"hookCallbackIds"`
	TimeoutSeconds int      `json:"timeout"`
}

const (
	initializeID = "initialize"
	probePrefix  = "totals-"

	gateHook       = "gate"
	checkpointHook = "checkpoint"
	// hookTimeout is 24 days, since the CLI cuts a longer one to under 25.
	hookTimeout = 24 * 24 * 60 * 60
)

func initializeRequest() request {
	return request{frameControlRequest, initializeID, requestBody{Subtype: "initialize", Hooks: hooks{
		PreToolUse:    []hook{{[]string{gateHook}, hookTimeout}},
		PostToolBatch: []hook{{[]string{checkpointHook}, hookTimeout}},
	}}}
}

func probeID(number int) string { return fmt.Sprint(probePrefix, number) }

func isProbe(requestID string) bool { return strings.HasPrefix(requestID, probePrefix) }

// totalsRequest settles for rounded figures on a plan, since they need no network.
func totalsRequest(number int, plan bool) request {
	body := requestBody{Subtype: "get_usage", SkipBehaviors: true, Detached: true}
	if plan {
		body = requestBody{Subtype: "get_session_cost"}
	}
	return request{frameControlRequest, probeID(number), body}
}

// interruptRequest also takes back a prompt that has not begun, which would
// otherwise run once the interrupt is over.
func interruptRequest(number int) request {
	return request{frameControlRequest, fmt.Sprint("interrupt-", number), requestBody{Subtype: "interrupt", CancelQueued: true}}
}

type response struct {
	Type frameType    `json:"type"`
	Body responseBody `json:"response"`
}

type responseBody struct {
	Subtype   string   `json:"subtype"`
	RequestID string   `json:"request_id"`
	Verdict   *verdict `json:"response,omitempty"`
	Error     string   `json:"error,omitempty"`
}

// A verdict answers a hook, a permission request or an elicitation. To a hook,
// the empty one means no objection.
type verdict struct {
	Hook     hookVerdict       `json:"hookSpecificOutput,omitzero"`
	Behavior string            `json:"behavior,omitempty"`
	Message  string            `json:"message,omitempty"`
	Action   string            `json:"action,omitempty"`
	Input    *answeredQuestion `json:"updatedInput,omitempty"`
	Continue *bool             `json:"continue,omitempty"`
}

type hookVerdict struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision"`
	Reason   string `json:"permissionDecisionReason"`
}

func answer(requestID string, v verdict) response {
	return response{frameControlResponse, responseBody{Subtype: "success", RequestID: requestID, Verdict: &v}}
}

func unsupported(requestID string) response {
	return response{frameControlResponse, responseBody{Subtype: "error", RequestID: requestID, Error: "drover does not support this request"}}
}
