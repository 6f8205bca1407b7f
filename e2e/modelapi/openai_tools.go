package modelapi

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Freeform calls a tool that takes text in place of JSON, as Codex's
// apply_patch does. Only the OpenAI dialect has such tools.
func Freeform(name, input string) Reply {
	return Reply{blocks: []block{{kind: toolBlock, tool: name, body: input}}}
}

// SpawnAgent starts a subagent of Codex with a fresh context, and does not wait
// for it. The subagent's requests are those in which [Request.Count] finds task.
func SpawnAgent(task string) Reply { return Freeform(spawnTool, task) }

const spawnTool = "<spawn>"

func findOpenAITool(offered []openAITool, name string) (openAITool, bool) {
	i := slices.IndexFunc(offered, func(tool openAITool) bool { return tool.Name == name })
	if i < 0 {
		return openAITool{}, false
	}
	return offered[i], true
}

// codexShell turns a [Shell] into a call of the tool on offer. Most of Codex's
// models reach the shell only from JavaScript.
func codexShell(offered []openAITool, b block) block {
	var shell shellInput
	_ = json.Unmarshal([]byte(b.body), &shell) // Shell marshalled it.
	// Without the longest wait, a slow command would go on in the background.
	arguments, _ := json.Marshal(struct {
		Command string `json:"cmd"`
		WaitMS  int    `json:"yield_time_ms"`
	}{shell.Command, 30_000})
	if _, direct := findOpenAITool(offered, "exec_command"); direct {
		return block{kind: toolBlock, tool: "exec_command", body: string(arguments)}
	}
	return block{kind: toolBlock, tool: "exec", body: fmt.Sprintf("text(await tools.exec_command(%s))", arguments)}
}

// codexSpawn turns a [SpawnAgent] into a call. Older models have an older tool,
// which is on offer only after a search, and which it adds to the offer.
func codexSpawn(offered []openAITool, b block) (block, []openAITool) {
	const name = "spawn_agent"
	input := map[string]string{"message": b.body}
	if tool, _ := findOpenAITool(offered, name); tool.namespace == "collaboration" {
		input["task_name"], input["fork_turns"] = "sub", "none"
	} else {
		offered = append(offered, openAITool{Name: name, namespace: "multi_agent_v1"})
	}
	return ToolCall(name, input).blocks[0], offered
}
