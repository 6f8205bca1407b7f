package codex

import (
	"encoding/json"
	"slices"
	"strings"
)

// params has the fields of every notification and request that drover reads.
type params struct {
	ThreadID, TurnID, ItemID string

	Turn struct {
		ID     string
		Status status
		Error  turnError
	}
	Item  item
	Delta string

	Error      turnError
	WillRetry  bool
	TokenUsage struct{ Total, Last usage }
	RateLimits json.RawMessage
	ToModel    string

	// Command is that of an approval.
	Command string
}

// status is that of a turn or of an item.
type status string

const (
	statusCompleted   status = "completed"
	statusInterrupted status = "interrupted"
	statusFailed      status = "failed"
	statusDeclined    status = "declined"
)

type itemType string

const (
	itemUserMessage  itemType = "userMessage"
	itemAgentMessage itemType = "agentMessage"
	itemReasoning    itemType = "reasoning"
	itemCompaction   itemType = "contextCompaction"
	itemSubagent     itemType = "subAgentActivity"

	itemCommand    itemType = "commandExecution"
	itemFileChange itemType = "fileChange"
	itemMCP        itemType = "mcpToolCall"
	itemCollab     itemType = "collabAgentToolCall"
	itemWebSearch  itemType = "webSearch"
	itemImageView  itemType = "imageView"
	itemImageMaker itemType = "imageGeneration"
	itemSleep      itemType = "sleep"
)

// An item is one entry of a thread.
type item struct {
	ID     string
	Type   itemType
	Status status

	ClientID string
	Text     string

	Command          string
	AggregatedOutput string
	ExitCode         int
	Changes          []change

	Server, Tool, Query, Path, Prompt string
	Arguments                         json.RawMessage
	Result                            struct{ Content []struct{ Text string } }
	Error                             struct{ Message string }

	// Kind is what happened to the subagent of AgentThreadID.
	Kind, AgentThreadID string
}

type change struct {
	Path string
	Kind struct {
		Type     string
		MovePath string `json:"move_path"`
	}
}

func (i item) failed() bool {
	return i.Status == statusFailed || i.Status == statusDeclined || i.ExitCode != 0
}

func (i item) output() string {
	parts := []string{i.AggregatedOutput, i.Error.Message}
	for _, content := range i.Result.Content {
		parts = append(parts, content.Text)
	}
	return joinNonEmpty("\n", parts...)
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
