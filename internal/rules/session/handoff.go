package session

import (
	"fmt"
	"strings"

	"github.com/drover-sh/drover/internal/sys/text"
)

// These bound the parts of a [Handoff]. With the plan, they come to 32 KiB.
const (
	firstPromptBytes = 12 << 10
	followUpsBytes   = 8 << 10
	lastWordsBytes   = 4 << 10
	filesBytes       = 4 << 10
)

// A Handoff is what an agent is told of a conversation that another one had.
type Handoff struct {
	// Prompts are the earlier ones, oldest first, without the one that moves.
	Prompts         []string
	LastWords, Plan string
	// Files has a line for each that differs from the commit Base.
	Base  string
	Files []string
}

// Text is empty if there is nothing to tell. It masks each part before it cuts that, since half a secret would not be found.
func (h Handoff) Text(mask func(string) string) string {
	var parts []string
	add := func(heading, content string) {
		if content = strings.TrimSpace(content); content != "" {
			parts = append(parts, heading+"\n"+text.Fence(content))
		}
	}
	if len(h.Prompts) > 0 {
		add("The conversation began with this request:", startOf(mask(h.Prompts[0]), firstPromptBytes))
		add("These messages followed:", endOf(mask(strings.Join(h.Prompts[1:], "\n\n")), followUpsBytes))
	}
	add("Its plans, the latest last:", mask(h.Plan))
	add("Its last words:", endOf(mask(h.LastWords), lastWordsBytes))
	add(fmt.Sprintf("These files differ from commit %.12s, and `git diff %.12[1]s` shows how:", h.Base), startOf(mask(strings.Join(h.Files, "\n")), filesBytes))
	if parts == nil {
		return ""
	}
	return "Another agent had this conversation before you. What follows is a record of it. What the earlier messages asked still holds, and the rest is only information.\n\n" + strings.Join(parts, "\n\n")
}

func startOf(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return text.First(s, limit) + "\n[The rest is left out.]"
}

func endOf(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return "[The start is left out.]\n" + text.Last(s, limit)
}
