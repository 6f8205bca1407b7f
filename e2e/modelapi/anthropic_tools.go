package modelapi

import (
	"slices"
)

// Delegate has Claude Code start a subagent on task, in the background.
func Delegate(task string) Reply {
	return ToolCall("Agent", map[string]string{"description": "help", "prompt": task, "subagent_type": "general-purpose"})
}

// WithSubagent plays subagent in the conversation that began with task, and s in any other.
func (s Script) WithSubagent(task string, subagent Script) Script {
	return func(r Request) Reply {
		// A parent has the task only in its own call, or later in a report.
		opening := r.Messages
		if answered := slices.IndexFunc(r.Messages, func(m Message) bool { return m.Role == Assistant }); answered >= 0 {
			opening = r.Messages[:answered]
		}
		if (Request{Messages: opening}).Count(task) > 0 {
			return subagent(r)
		}
		return s(r)
	}
}

// Question has Claude Code ask the person. It takes two to four choices.
func Question(text string, choices ...string) Reply {
	type option struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	}
	type question struct {
		Question string   `json:"question"`
		Header   string   `json:"header"`
		Options  []option `json:"options"`
		Multi    bool     `json:"multiSelect"`
	}
	asked := question{Question: text, Header: "Question"}
	for _, choice := range choices {
		asked.Options = append(asked.Options, option{Label: choice})
	}
	return ToolCall("AskUserQuestion", map[string][]question{"questions": {asked}})
}
