package codex

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/policy/tool"
)

const (
	questionTool = "request_user_input"
	// asyncQuestionTool returns at once, and expects the answer in a later message.
	asyncQuestionTool = "request_user_input_async"
)

type question struct {
	ID, Question string
	Options      []struct{ Label, Description string }
}

type answers struct {
	ByID map[string]answer `json:"answers"`
}

type answer struct {
	Texts []string `json:"answers"`
}

func (t *translator) gateQuestion(f *frame) {
	p := &f.Params
	reply := func(d agent.Decision) {
		said := cmp.Or(d.Reply, "The person gave no answer.")
		if !d.Allow {
			said = joinNonEmpty(" ", "The person gave no answer.", d.Reason)
		}
		// The person answers all the questions in one text.
		given := answers{ByID: map[string]answer{}}
		for _, q := range p.Questions {
			given.ByID[q.ID] = answer{Texts: []string{said}}
		}
		t.Send(response{ID: f.ID, Result: given})
	}
	if t.accept(p) == nil {
		reply(agent.Decision{})
		return
	}
	var lines []string
	for _, q := range p.Questions {
		lines = append(lines, q.Question)
		for _, option := range q.Options {
			lines = append(lines, "- "+joinNonEmpty(": ", option.Label, option.Description))
		}
	}
	asked := strings.Join(lines, "\n")
	full := tool.Call{Name: questionTool, Kind: drover.ToolOther, Input: inputWith("questions", asked)}
	c := t.open(p.ThreadID, newDescription(p.ItemID, full, asked, p.ThreadID != t.thread))
	t.ask(c, asked, func(d agent.Decision) {
		reply(d)
		t.finishCall(c, d.Reply, !d.Allow)
	})
}

// question returns what the call asks the person, if anything.
func (h *hookCall) question() string {
	var input struct {
		Questions []struct {
			Title   string
			Options []string
		}
	}
	if h.Tool != asyncQuestionTool || json.Unmarshal(h.Input, &input) != nil {
		return ""
	}
	var lines []string
	for _, q := range input.Questions {
		lines = append(lines, q.Title)
		for _, option := range q.Options {
			lines = append(lines, "- "+option)
		}
	}
	return strings.Join(lines, "\n")
}
