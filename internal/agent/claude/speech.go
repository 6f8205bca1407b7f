package claude

import (
	"strings"

	"github.com/drover-sh/drover/internal/agent"
)

// speech is what the main loop has said in a turn.
type speech struct {
	// streaming is the message that the deltas belong to. streamed is the last
	// one that had text deltas, so that its whole blocks are repeats.
	streaming, streamed string
	inBlock             bool
	// afterText means that no tool call came since the last text.
	afterText bool
	// last is the latest whole block that is not blank.
	last string
	// beforeReminder is what was last when the CLI asked for structured output.
	beforeReminder string
	spoke          bool
}

func (t *translator) say(s *speech, piece string) {
	if piece == "" {
		return
	}
	s.spoke = s.spoke || strings.TrimSpace(piece) != ""
	if s.afterText && !s.inBlock {
		piece = "\n\n" + piece
	}
	s.inBlock, s.afterText = true, true
	t.Emit(agent.Text{Text: piece})
}

func (t *translator) sayBlock(s *speech, whole string) {
	s.inBlock = false
	t.say(s, whole)
	s.inBlock = false
}

func (t *translator) readStream(f *frame) {
	turn := t.accept()
	if turn == nil {
		return
	}
	event, s := f.Event, &turn.speech
	if f.Parent != "" {
		// Subagents' streams interleave, so their whole messages are metered instead.
		if event.Type == "content_block_delta" {
			t.Emit(agent.Thinking{})
		}
		return
	}
	switch event.Type {
	case "message_start":
		s.streaming, t.checkpoint.streaming = event.Message.ID, true
		turn.trouble.recovered()
		t.spend(t.meter.observe(s.streaming, event.Message.Usage))
	case "message_delta":
		t.spend(t.meter.observe(s.streaming, event.Usage))
	case "message_stop":
		t.endStream()
	case "content_block_start":
		s.inBlock = false
	case "content_block_delta":
		if event.Delta.Type != "text_delta" {
			t.Emit(agent.Thinking{})
			return
		}
		s.streamed = s.streaming
		t.say(s, event.Delta.Text)
	}
}

func (t *translator) readAssistant(f *frame) {
	if f.IsAPIError || f.Message.Model == syntheticModel {
		if t.turn != nil && t.turn.started && f.Parent == "" {
			t.turn.trouble.read(f, t.model)
		}
		return
	}
	turn := t.accept()
	if turn == nil || f.Aborted {
		return
	}
	s, subagent := &turn.speech, f.Parent != ""
	whole := subagent || f.Message.ID != s.streaming
	if whole && !subagent {
		turn.trouble.recovered()
	}
	t.spend(t.meter.observe(f.Message.ID, f.Message.Usage))
	for _, b := range f.Message.Content {
		if b.Type == "tool_use" {
			t.call(use{id: b.ID, name: b.Name, input: b.Input, thread: f.Parent})
		}
		if b.Type != "text" || subagent {
			if whole {
				t.Emit(agent.Thinking{})
			}
			continue
		}
		if f.Message.ID == "" || f.Message.ID != s.streamed {
			t.sayBlock(s, b.Text)
		}
		if strings.TrimSpace(b.Text) != "" {
			s.last = b.Text
		}
	}
}
