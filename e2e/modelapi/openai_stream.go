package modelapi

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

type openAIEvent struct {
	Type         string         `json:"type"`
	Response     openAIResponse `json:"response,omitzero"`
	Item         openAIItem     `json:"item,omitzero"`
	ItemID       string         `json:"item_id,omitempty"`
	OutputIndex  int            `json:"output_index"`
	SummaryIndex int            `json:"summary_index"`
	Delta        string         `json:"delta,omitempty"`
}

type openAIResponse struct {
	ID         string      `json:"id"`
	Usage      openAIUsage `json:"usage,omitzero"`
	Error      openAIError `json:"error,omitzero"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details,omitzero"`
}

type openAIUsage struct {
	// Input includes the cached tokens.
	Input   int `json:"input_tokens"`
	Output  int `json:"output_tokens"`
	Total   int `json:"total_tokens"`
	Details struct {
		Cached int `json:"cached_tokens"`
	} `json:"input_tokens_details"`
}

type openAIItem struct {
	Type      string       `json:"type"`
	ID        string       `json:"id"`
	Role      Role         `json:"role,omitempty"`
	Content   []openAIPart `json:"content,omitzero"`
	Summary   []openAIPart `json:"summary,omitzero"`
	CallID    string       `json:"call_id,omitempty"`
	Namespace string       `json:"namespace,omitempty"`
	Name      string       `json:"name,omitempty"`
	Arguments *string      `json:"arguments,omitempty"`
	Input     *string      `json:"input,omitempty"`
}

type openAIPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// newOpenAIItem returns a block as an item, and the type of its deltas.
func newOpenAIItem(offered []openAITool, id string, b block) (item openAIItem, delta string) {
	switch b.kind {
	case thinkingBlock:
		return openAIItem{Type: "reasoning", ID: "rs_" + id, Summary: []openAIPart{{"summary_text", b.body}}}, "reasoning_summary_text"
	case toolBlock:
		tool, _ := findOpenAITool(offered, b.tool)
		item = openAIItem{CallID: "call_" + id, Namespace: tool.namespace, Name: b.tool}
		if tool.Type == "custom" {
			item.Type, item.ID, item.Input = "custom_tool_call", "ctc_"+id, &b.body
			return item, "custom_tool_call_input"
		}
		item.Type, item.ID, item.Arguments = "function_call", "fc_"+id, &b.body
		return item, "function_call_arguments"
	default:
		return openAIItem{Type: "message", ID: "msg_" + id, Role: Assistant, Content: []openAIPart{{"output_text", b.body}}}, "output_text"
	}
}

func streamOpenAI(ctx context.Context, w http.ResponseWriter, offered []openAITool, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event openAIEvent) {
		data, _ := json.Marshal(event) // Nothing in an event can fail to marshal.
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Type, data)
		_ = http.NewResponseController(w).Flush()
	}

	response := openAIResponse{ID: "resp_" + rand.Text()}
	send(openAIEvent{Type: "response.created", Response: response})
	for i, b := range reply.blocks {
		switch b.tool {
		case shellTool:
			b = codexShell(offered, b)
		case spawnTool:
			b, offered = codexSpawn(offered, b)
		}
		id := rand.Text()
		empty, delta := newOpenAIItem(offered, id, block{kind: b.kind, tool: b.tool})
		send(openAIEvent{Type: "response.output_item.added", OutputIndex: i, Item: empty})
		cut := reply.dropped && i == len(reply.blocks)-1
		pieces := strings.SplitAfter(b.body, " ")
		if cut {
			pieces = pieces[:(len(pieces)+1)/2]
		}
		for _, piece := range pieces {
			if piece != "" {
				send(openAIEvent{Type: "response." + delta + ".delta", OutputIndex: i, ItemID: empty.ID, Delta: piece})
			}
		}
		if !cut {
			whole, _ := newOpenAIItem(offered, id, b)
			send(openAIEvent{Type: "response.output_item.done", OutputIndex: i, Item: whole})
		}
	}
	if reply.dropped {
		return
	}
	if reply.ends != nil {
		select {
		case <-reply.ends:
		case <-ctx.Done():
			return
		}
	}
	send(lastOpenAIEvent(response, reply))
}

func lastOpenAIEvent(response openAIResponse, reply Reply) openAIEvent {
	used := reply.used()
	response.Usage = openAIUsage{Input: used.Input + used.CacheRead, Output: used.Output, Total: used.Input + used.CacheRead + used.Output}
	response.Usage.Details.Cached = used.CacheRead
	switch reply.stop {
	case refused:
		response.Error = openAIError{Code: "cyber_policy", Message: "This request was flagged by the content policy."}
		return openAIEvent{Type: "response.failed", Response: response}
	case outOfTokens:
		response.Incomplete.Reason = "max_output_tokens"
		return openAIEvent{Type: "response.incomplete", Response: response}
	default:
		return openAIEvent{Type: "response.completed", Response: response}
	}
}
