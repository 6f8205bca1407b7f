package modelapi

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type anthropicMessage struct {
	ID         string           `json:"id"`
	Type       string           `json:"type"`
	Role       Role             `json:"role"`
	Model      string           `json:"model"`
	Content    []anthropicBlock `json:"content"`
	StopReason string           `json:"stop_reason,omitempty"`
	Usage      anthropicUsage   `json:"usage"`
}

type anthropicBlock struct {
	Type      string          `json:"type"`
	Text      *string         `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature string          `json:"signature,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
}

type anthropicUsage struct {
	Input     int `json:"input_tokens"`
	Output    int `json:"output_tokens"`
	CacheRead int `json:"cache_read_input_tokens"`
}

type anthropicEvent struct {
	Type    string           `json:"type"`
	Message anthropicMessage `json:"message,omitzero"`
	Index   *int             `json:"index,omitempty"`
	Block   anthropicBlock   `json:"content_block,omitzero"`
	Delta   anthropicDelta   `json:"delta,omitzero"`
	Usage   anthropicUsage   `json:"usage,omitzero"`
}

type anthropicDelta struct {
	Type        string `json:"type,omitempty"`
	Text        string `json:"text,omitempty"`
	Thinking    string `json:"thinking,omitempty"`
	PartialJSON string `json:"partial_json,omitempty"`
	StopReason  string `json:"stop_reason,omitempty"`
}

func newAnthropicMessage(model string, reply Reply) anthropicMessage {
	message := anthropicMessage{
		ID: "msg_" + rand.Text(), Type: "message", Role: Assistant, Model: model,
		Content: []anthropicBlock{}, StopReason: "end_turn", Usage: anthropicUsage(reply.used()),
	}
	for _, b := range reply.blocks {
		message.Content = append(message.Content, newAnthropicBlock(b))
		if b.kind == toolBlock {
			message.StopReason = "tool_use"
		}
	}
	switch reply.stop {
	case refused:
		message.StopReason = "refusal"
	case outOfTokens:
		message.StopReason = "max_tokens"
	case finished:
	}
	return message
}

func newAnthropicBlock(b block) anthropicBlock {
	switch b.kind {
	case thinkingBlock:
		return anthropicBlock{Type: "thinking", Thinking: &b.body, Signature: "made-up"}
	case toolBlock:
		input := json.RawMessage("{}")
		if b.body != "" {
			input = json.RawMessage(b.body)
		}
		return anthropicBlock{Type: "tool_use", ID: "toolu_" + rand.Text(), Name: b.tool, Input: input}
	default:
		return anthropicBlock{Type: "text", Text: &b.body}
	}
}

func newAnthropicDelta(kind blockKind, piece string) anthropicDelta {
	switch kind {
	case thinkingBlock:
		return anthropicDelta{Type: "thinking_delta", Thinking: piece}
	case toolBlock:
		return anthropicDelta{Type: "input_json_delta", PartialJSON: piece}
	default:
		return anthropicDelta{Type: "text_delta", Text: piece}
	}
}

func streamAnthropic(ctx context.Context, w http.ResponseWriter, model string, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event anthropicEvent) {
		data, _ := json.Marshal(event) // Nothing in an event can fail to marshal.
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Type, data)
		_ = http.NewResponseController(w).Flush()
	}

	whole := newAnthropicMessage(model, reply)
	opening := whole
	opening.Content, opening.StopReason, opening.Usage.Output = []anthropicBlock{}, "", min(1, whole.Usage.Output)
	send(anthropicEvent{Type: "message_start", Message: opening})
	for i, b := range reply.blocks {
		send(anthropicEvent{Type: "content_block_start", Index: &i, Block: newAnthropicBlock(block{kind: b.kind, tool: b.tool})})
		cut := reply.dropped && i == len(reply.blocks)-1
		pieces := strings.SplitAfter(b.body, " ")
		if cut {
			pieces = pieces[:(len(pieces)+1)/2]
		}
		for _, piece := range pieces {
			if piece != "" {
				send(anthropicEvent{Type: "content_block_delta", Index: &i, Delta: newAnthropicDelta(b.kind, piece)})
			}
		}
		if !cut {
			send(anthropicEvent{Type: "content_block_stop", Index: &i})
		}
	}
	if reply.dropped {
		// A reset could overtake the events, so the body just ends.
		return
	}
	if reply.ends != nil {
		select {
		case <-reply.ends:
		case <-ctx.Done():
			return
		}
	}
	send(anthropicEvent{Type: "message_delta", Delta: anthropicDelta{StopReason: whole.StopReason}, Usage: whole.Usage})
	send(anthropicEvent{Type: "message_stop"})
}
