package codex

import (
	"strings"

	"github.com/drover-sh/drover/internal/agent"
)

func (t *translator) think(p *params) {
	if t.accept(p) != nil {
		t.recovered(p)
		t.Emit(agent.Thinking{})
	}
}

// speech is what the main thread has said in a turn.
type speech struct {
	// item is the message that the last text belongs to.
	item string
	// afterText means that no tool call came since the last text.
	afterText bool
	// last is the latest whole message that is not blank.
	last string
}

func (t *translator) say(p *params, item, piece string) {
	if p.ThreadID != t.thread {
		t.think(p)
		return
	}
	turn := t.accept(p)
	if turn == nil || piece == "" {
		return
	}
	t.recovered(p)
	s := &turn.speech
	if s.afterText && s.item != item {
		piece = "\n\n" + piece
	}
	s.item, s.afterText = item, true
	t.Emit(agent.Text{Text: piece})
}

func (t *translator) sayWhole(p *params) {
	turn := t.accept(p)
	if turn == nil {
		return
	}
	if turn.speech.item != p.Item.ID {
		t.say(p, p.Item.ID, p.Item.Text)
	}
	if p.ThreadID == t.thread && strings.TrimSpace(p.Item.Text) != "" {
		turn.speech.last = p.Item.Text
	}
}
