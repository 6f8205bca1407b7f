package claude

import (
	"encoding/json"
	"errors"
	"strings"
)

type frameType string

const (
	frameAssistant       frameType = "assistant"
	frameControlCancel   frameType = "control_cancel_request"
	frameControlRequest  frameType = "control_request"
	frameControlResponse frameType = "control_response"
	frameLifecycle       frameType = "command_lifecycle"
	frameRateLimit       frameType = "rate_limit_event"
	frameResult          frameType = "result"
	frameStream          frameType = "stream_event"
	frameSystem          frameType = "system"
	frameUser            frameType = "user"
)

// A frame is one line of the CLI's output. Its Type says which fields are set.
type frame struct {
	Type      frameType
	Subtype   string
	UUID      string
	SessionID string `json:"session_id"`
	// Parent is the call that started the subagent whose frame this is.
	Parent string `json:"parent_tool_use_id"`

	// State is a prompt's in a lifecycle frame, and otherwise the session's.
	State   string
	Command string `json:"command_uuid"`

	Event streamEvent
	messageFields
	systemFields
	resultFields
	RateLimit json.RawMessage `json:"rate_limit_info"`

	RequestID string `json:"request_id"`
	Request   controlRequest
	Response  controlResponse
}

type messageFields struct {
	Message  message
	IsReplay bool
	// Aborted marks a copy of what had streamed before a response was cut.
	Aborted    bool
	IsAPIError bool `json:"is_api_error_message"`
	// Error is the category of an API error, here and in a retry.
	Error       string
	ErrorParams struct {
		RateLimit json.RawMessage `json:"rate_limit_info"`
	} `json:"api_error_params"`
	CommandOutcome struct{ Kind string } `json:"local_command_outcome"`
}

type systemFields struct {
	Status       string
	Model        string
	Content      string
	Tasks        []task
	Attempt      int
	MaxRetries   int     `json:"max_retries"`
	RetryDelayMS float64 `json:"retry_delay_ms"`
	ErrorStatus  int     `json:"error_status"`
}

type resultFields struct {
	Result         string
	Structured     json.RawMessage `json:"structured_output"`
	Errors         []string
	IsError        bool     `json:"is_error"`
	ModelTurns     *int     `json:"num_turns"`
	Prompts        []string `json:"user_message_uuids"`
	StopReason     string   `json:"stop_reason"`
	TerminalReason string   `json:"terminal_reason"`
	APIError       string   `json:"api_error"`
	APIErrorStatus int      `json:"api_error_status"`
	APIErrorType   string   `json:"api_error_type"`
	LocalCommand   string   `json:"local_command"`
	StartupFailure string   `json:"startup_failure_reason"`
	// Origin is set when something other than a prompt began the run.
	Origin struct{ Kind string }
	Spend  spendByModel `json:"model_usage_since_last_result"`
}

// A task is a background command or subagent.
type task struct {
	ID          string `json:"task_id"`
	Type        string `json:"task_type"`
	Description string
}

type message struct {
	ID      string
	Model   string
	Content content
	Usage   usage
}

// syntheticModel marks a message that the CLI wrote in the model's place.
const syntheticModel = "<synthetic>"

type streamEvent struct {
	Type    string
	Message message
	Delta   struct{ Type, Text string }
	Usage   usage
}

type controlRequest struct {
	Subtype     string
	Callback    string `json:"callback_id"`
	ToolUseID   string `json:"tool_use_id"`
	ToolName    string `json:"tool_name"`
	AgentID     string `json:"agent_id"`
	NeedsPerson bool   `json:"requires_user_interaction"`
	// Input is the tool's own for can_use_tool, and describes the call for a hook.
	Input json.RawMessage
}

type hookInput struct {
	Cwd       string
	ToolName  string          `json:"tool_name"`
	ToolInput json.RawMessage `json:"tool_input"`
	AgentID   string          `json:"agent_id"`
}

// content is a list of blocks, or a string that stands for one of text.
type content []block

type block struct {
	Type string
	Text string

	ID    string
	Name  string
	Input json.RawMessage

	ToolUseID string `json:"tool_use_id"`
	Content   toolOutput
	IsError   bool `json:"is_error"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return decodeLoosely(data, (*[]block)(c))
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// toolOutput is the text of a tool's result.
type toolOutput string

func (o *toolOutput) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(o))
	}
	var parts []struct{ Type, Text string }
	err := decodeLoosely(data, &parts)
	blocks := make(content, len(parts))
	for i, part := range parts {
		blocks[i] = block{Type: part.Type, Text: part.Text}
	}
	*o = toolOutput(blocks.text())
	return err
}

// parseFrame reports false for a line that is not a JSON object with a type.
func parseFrame(line []byte) (*frame, bool) {
	f := new(frame)
	if decodeLoosely(line, f) != nil || f.Type == "" {
		return nil, false
	}
	return f, true
}

// decodeLoosely leaves out values of an unexpected type. Frames use one name
// for different things, and a tool's input is whatever the model wrote.
func decodeLoosely(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil
	}
	return err
}
