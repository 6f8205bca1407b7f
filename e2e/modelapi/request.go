package modelapi

import (
	"slices"
	"strings"
)

// A Request is the conversation as the model sees it.
type Request struct {
	// Number counts the server's requests from 1.
	Number int
	Model  string
	// Key is the API key or bearer token that pays.
	Key string
	// Tools are the names of the tools on offer.
	Tools    []string
	Messages []Message
	// Compaction is set when the agent asks for a summary to replace its context.
	Compaction bool
	// Body is the request as it was sent, with its instructions and the tools' descriptions.
	Body string
}

// Role is who a [Message] is from.
type Role string

// The roles. Tool results are the user's.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	System    Role = "system"
)

// A Message is one entry of the conversation.
type Message struct {
	Role Role
	// Texts include whatever the agent added to the person's words.
	Texts       []string
	ToolResults []ToolResult
	// MediaTypes has one entry for each attached image or document.
	MediaTypes []string
}

// A ToolResult is what the model is told about one of its calls.
type ToolResult struct {
	Text   string
	Failed bool
}

// UserTexts returns every text in the user's role, oldest first.
func (r Request) UserTexts() []string {
	return fromUser(r, func(m Message) []string { return m.Texts })
}

// Count returns how often substring occurs in the user's texts.
func (r Request) Count(substring string) int {
	count := 0
	for _, text := range r.UserTexts() {
		count += strings.Count(text, substring)
	}
	return count
}

// LastUserText returns the newest of the user's texts, or "".
func (r Request) LastUserText() string {
	texts := r.UserTexts()
	if len(texts) == 0 {
		return ""
	}
	return texts[len(texts)-1]
}

// ToolResults returns every tool result, oldest first.
func (r Request) ToolResults() []ToolResult {
	return fromUser(r, func(m Message) []ToolResult { return m.ToolResults })
}

// AfterTool reports whether a tool's result came since the model last spoke.
func (r Request) AfterTool() bool {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == Assistant {
			break
		}
		if len(message.ToolResults) > 0 {
			return true
		}
	}
	return false
}

// MediaTypes returns the type of every attached image and document.
func (r Request) MediaTypes() []string {
	return fromUser(r, func(m Message) []string { return m.MediaTypes })
}

func fromUser[T any](r Request, part func(Message) []T) []T {
	var all []T
	for _, message := range r.Messages {
		if message.Role == User {
			all = append(all, part(message)...)
		}
	}
	return all
}
