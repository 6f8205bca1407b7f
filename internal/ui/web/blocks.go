package web

import (
	"slices"
	"strings"

	"github.com/drover-sh/drover"
)

// A block of text is rendered anew whenever it grows, so a long one is ended:
// between paragraphs if that can be, and otherwise anywhere.
const (
	longText    = 8 << 10
	longestText = 64 << 10
)

// A block is one item of a transcript. Its first event gives it its id.
type block struct {
	drover.Event
	// Result is a tool call's, once it has one.
	Result *drover.Event
	// Open is set while later events may change it.
	Open bool
	// before is the cursor that its first event follows.
	before drover.Cursor
}

// A fold turns events into blocks. Begun after any [fold.ResumeAfter], it makes
// the same blocks as it did from there on.
type fold struct {
	cursor drover.Cursor
	// open has the blocks that may change, oldest first.
	open []*block
}

// add returns the blocks that an event began or changed.
func (f *fold) add(event drover.Event) (changed []*block) {
	before := f.cursor
	f.cursor = event.Cursor
	settle := func(which func(*block) bool) {
		f.open = slices.DeleteFunc(f.open, func(b *block) bool {
			if which(b) {
				b.Open, changed = false, append(changed, b)
			}
			return !b.Open
		})
	}
	isText := func(b *block) bool { return b.Type == drover.EventText }

	switch event.Type {
	case drover.EventText:
		if i := slices.IndexFunc(f.open, isText); i >= 0 && !full(f.open[i].Text) {
			f.open[i].Text += event.Text
			return []*block{f.open[i]}
		}
		settle(isText)
	case drover.EventToolResult:
		settle(func(b *block) bool {
			if b.Type == drover.EventToolCall && b.Tool.ID == event.Tool.ID {
				b.Result = &event
			}
			return b.Result != nil
		})
		return changed
	case drover.EventToolCall, drover.EventNotice:
		settle(isText)
	case drover.EventHandover, drover.EventWaiting, drover.EventCheck, drover.EventOutcome:
		// The turn is over, so a call that has no result will get none.
		settle(func(b *block) bool { return b.Message == event.Message })
	default:
	}
	if !shown(event) {
		return changed
	}
	b := &block{Event: event, before: before, Open: event.Type == drover.EventText || event.Type == drover.EventToolCall}
	if b.Open {
		f.open = append(f.open, b)
	}
	return append(changed, b)
}

// ResumeAfter is where a new fold must begin so as to finish this one's blocks.
func (f *fold) ResumeAfter() drover.Cursor {
	if len(f.open) > 0 {
		return f.open[0].before
	}
	return f.cursor
}

func full(text string) bool {
	betweenParagraphs := func() bool { return strings.HasSuffix(text, "\n\n") && strings.Count(text, "```")%2 == 0 }
	return len(text) >= longestText || len(text) >= longText && betweenParagraphs()
}

func shown(event drover.Event) bool {
	switch event.Type {
	case drover.EventUsage, drover.EventDecision, drover.EventDispatch:
		return false
	case drover.EventTask:
		return event.Task != nil && !event.Task.State.InHand()
	case drover.EventHandover, drover.EventOutcome:
		return event.Attempt == ""
	default:
		return true
	}
}
