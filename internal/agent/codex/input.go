package codex

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/drover-sh/drover/internal/agent"
)

type threadRef struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId,omitempty"`
}

type turnStart struct {
	threadRef
	ClientID string         `json:"clientUserMessageId"`
	Trigger  string         `json:"turnTrigger"`
	Approval approvalPolicy `json:"approvalPolicy"`
	Input    []input        `json:"input"`
	// Schema holds for one turn only.
	Schema json.RawMessage `json:"outputSchema,omitempty"`
}

type input struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	URL  string `json:"url,omitempty"`
}

func inputOf(prompt agent.Prompt) ([]input, error) {
	var inputs []input
	for _, file := range prompt.Attachments {
		switch {
		case strings.HasPrefix(file.MediaType, "image/"):
			inputs = append(inputs, input{Type: "image", URL: "data:" + file.MediaType + ";base64," + base64.StdEncoding.EncodeToString(file.Data)})
		case strings.HasPrefix(file.MediaType, "text/"):
			inputs = append(inputs, input{Type: "text", Text: fmt.Sprintf("Attached file %q:\n%s", file.Name, file.Data)})
		default:
			return nil, fmt.Errorf("%q is %s, and Codex takes only images and text", file.Name, file.MediaType)
		}
	}
	if prompt.Text != "" {
		inputs = append(inputs, input{Type: "text", Text: prompt.Text})
	}
	return inputs, nil
}

// An injection adds to what the model sees, without a turn of its own.
type injection struct {
	threadRef
	Items []injectedMessage `json:"items"`
}

type injectedMessage struct {
	Type    string  `json:"type"`
	Role    string  `json:"role"`
	Content []input `json:"content"`
}

func newInjection(thread, note string) injection {
	message := injectedMessage{Type: "message", Role: "developer", Content: []input{{Type: "input_text", Text: note}}}
	return injection{threadRef{ThreadID: thread}, []injectedMessage{message}}
}
