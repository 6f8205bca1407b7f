package claude

import (
	"cmp"
	"encoding/json"
	"strings"
)

const questionTool = "AskUserQuestion"

// question returns what a call asks the person, or "" if it is no question.
func (u use) question() string {
	if u.name != questionTool {
		return ""
	}
	var lines []string
	for _, q := range u.arguments().list("questions") {
		asked, _ := q.text("question")
		if string(q["multiSelect"]) == "true" {
			asked += " (one or more)"
		}
		lines = append(lines, "", asked)
		for _, option := range q.list("options") {
			choice, _ := option.text("label")
			if detail, _ := option.text("description"); detail != "" {
				choice += ": " + detail
			}
			lines = append(lines, "- "+choice)
		}
	}
	return cmp.Or(strings.TrimSpace(strings.Join(lines, "\n")), "Claude Code asks a question that has no text.")
}

// An answeredQuestion is the input as the CLI wants it back. The reply is one
// text for all the questions, and replaces any answer that the model made up.
type answeredQuestion struct {
	Questions json.RawMessage `json:"questions"`
	Response  string          `json:"response"`
}

func (u use) answeredWith(reply string) *answeredQuestion {
	return &answeredQuestion{Questions: u.arguments()["questions"], Response: reply}
}
