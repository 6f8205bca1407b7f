package codex

import (
	"encoding/json"
	"errors"

	"github.com/drover-sh/drover/internal/agent/jsonl"
)

// A frame is one line from Codex: a request if it has a method and an id, a
// notification if it has only a method, and otherwise a response.
type frame struct {
	ID     json.RawMessage
	Method string
	Params params
	Result json.RawMessage
	Error  *rpcError

	// hook is set, and nothing else, for a frame that a hook sent.
	hook *hookCall
}

type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return e.Message }

const methodNotFound = -32601

func parseFrame(line []byte) (*frame, bool) {
	var f frame
	// One struct serves every method, so a field may have another type in a
	// method that is not ours. That must not leave a request unanswered.
	err := json.Unmarshal(line, &f)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !mistyped {
		return nil, false
	}
	f.Params.Item.crowded = len(line) > jsonl.MaxLine/2
	return &f, f.Method != "" || f.ID != nil && (f.Result != nil || f.Error != nil)
}

// answers returns the number of the request that the frame responds to, or 0.
func (f *frame) answers() int {
	var number int
	if f.Method != "" || json.Unmarshal(f.ID, &number) != nil {
		return 0
	}
	return number
}

// A request without an ID is a notification.
type request struct {
	ID     int    `json:"id,omitempty"`
	Method string `json:"method"`
	Params any    `json:"params,omitempty"`
}

type response struct {
	ID     json.RawMessage `json:"id"`
	Result any             `json:"result,omitempty"`
	Error  *rpcError       `json:"error,omitempty"`
}
