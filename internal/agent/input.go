package agent

import (
	"bytes"
	"encoding/json"
	"strings"
)

// InputJSON returns a tool's arguments in the form of tool.Call's Input: with
// sorted keys, no spacing, and without the top-level members named exactly by
// omit. If no argument is left it returns "". What is not JSON comes back as
// it is, so that inputs which differ never look alike.
func InputJSON(raw json.RawMessage, omit ...string) string {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if !json.Valid(raw) || decoder.Decode(&value) != nil {
		return string(raw)
	}
	members, isObject := value.(map[string]any)
	for _, name := range omit {
		delete(members, name)
	}
	if value == nil || isObject && len(members) == 0 {
		return ""
	}

	var sorted strings.Builder
	encoder := json.NewEncoder(&sorted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // What was decoded can be encoded.
	return strings.TrimSuffix(sorted.String(), "\n")
}
