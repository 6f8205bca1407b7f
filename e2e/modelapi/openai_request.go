package modelapi

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

type openAIRequest struct {
	Model string
	Tools []openAITool
	Input []struct {
		Type            string
		Role            Role
		Content, Output openAIContent
		// Tools are offered in the input, too.
		Tools []openAITool
	}
}

type openAITool struct {
	Type, Name string
	// Tools are the members of a namespace.
	Tools     []openAITool
	namespace string
}

func (o openAIRequest) tools() []openAITool {
	all := flattenOpenAITools(o.Tools, "")
	for _, item := range o.Input {
		all = append(all, flattenOpenAITools(item.Tools, "")...)
	}
	return all
}

func flattenOpenAITools(tools []openAITool, namespace string) (flat []openAITool) {
	for _, tool := range tools {
		if tool.Type == "namespace" {
			flat = append(flat, flattenOpenAITools(tool.Tools, tool.Name)...)
			continue
		}
		if tool.Name == "" {
			tool.Name = tool.Type
		}
		tool.namespace = namespace
		flat = append(flat, tool)
	}
	return flat
}

func (o openAIRequest) neutral(header http.Header) Request {
	request := Request{
		Model:      o.Model,
		Key:        strings.TrimPrefix(header.Get("Authorization"), "Bearer "),
		Compaction: isCodexCompaction(header),
	}
	for _, tool := range o.tools() {
		request.Tools = append(request.Tools, tool.Name)
	}
	for _, item := range o.Input {
		var message Message
		switch item.Type {
		case "message", "":
			message = item.Content.neutral(item.Role)
		case "agent_message":
			message = item.Content.neutral(User)
		case "function_call", "custom_tool_call":
			message = Message{Role: Assistant}
		case "function_call_output", "custom_tool_call_output":
			text := strings.Join(item.Output.neutral(User).Texts, "\n")
			message = Message{Role: User, ToolResults: []ToolResult{{Text: text, Failed: codexFailure().MatchString(text)}}}
		default:
			continue
		}
		request.Messages = append(request.Messages, message)
	}
	return request
}

// codexFailure matches the ways in which Codex words a call that failed. The
// dialect has no field for that.
var codexFailure = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(\w+ failed|aborted|patch rejected|(Command|Tool call) blocked|unsupported call|(Process exited with code|Exit code:) [^0])`)
})

// openAIContent is a list of parts, or a string that stands for one.
type openAIContent []struct {
	Type     string
	Text     string
	ImageURL string `json:"image_url"`
	// Sealed is what one agent says to another. The script wrote it, so it is plain.
	Sealed string `json:"encrypted_content"`
}

func (c *openAIContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte(`[{"type":"input_text","text":` + string(data) + `}]`)
	}
	type parts openAIContent
	return json.Unmarshal(data, (*parts)(c))
}

func (c openAIContent) neutral(role Role) Message {
	if role == "developer" {
		role = System
	}
	message := Message{Role: role}
	for _, part := range c {
		switch part.Type {
		case "input_text", "output_text":
			message.Texts = append(message.Texts, part.Text)
		case "encrypted_content":
			message.Texts = append(message.Texts, part.Sealed)
		case "input_image":
			mediaType, _, _ := strings.Cut(strings.TrimPrefix(part.ImageURL, "data:"), ";")
			message.MediaTypes = append(message.MediaTypes, mediaType)
		}
	}
	return message
}
