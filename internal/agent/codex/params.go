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

	// Command and Cwd are those of an approval.
	Command, Cwd string
	Questions    []question
	// ServerName and Meta are those of an elicitation.
	ServerName string
	Meta       struct {
		Approval  string          `json:"codex_approval_kind"`
		Tool      string          `json:"tool_name"`
		Arguments json.RawMessage `json:"tool_params"`
	} `json:"_meta"`
	// Run is that of a hook.
	Run struct{ EventName, Source string }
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

	Command, Cwd     string
	AggregatedOutput string
	ExitCode         int
	Changes          []change

	Server, Tool, Query, Path, Prompt string
	Arguments                         json.RawMessage
	Result                            struct{ Content []struct{ Text string } }
	Error                             struct{ Message string }

	// Kind is what happened to the subagent of AgentThreadID.
	Kind, AgentThreadID string

	// crowded is set if the item's line was so long that it may have lost changes.
	crowded bool
}

type change struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
	Kind struct {
		Type     string `json:"type"`
		MovePath string `json:"move_path,omitempty"`
	} `json:"kind"`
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
