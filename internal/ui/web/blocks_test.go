package web

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
)

// A screen is a browser's transcript: it replaces the blocks that it has, and appends the rest.
type screen struct {
	order  []drover.Cursor
	blocks map[drover.Cursor]string
}

func (s *screen) follow(f *fold, events []drover.Event) {
	for _, event := range events {
		for _, b := range f.add(event) {
			if _, has := s.blocks[b.Cursor]; !has {
				s.order = append(s.order, b.Cursor)
			}
			s.blocks[b.Cursor] = fmt.Sprint(b.Type, " ", b.Text, " ", b.Result != nil, " ", b.Open)
		}
	}
}

func someEvents(chance *rand.Rand) (events []drover.Event) {
	types := []drover.EventType{
		drover.EventText, drover.EventText, drover.EventText, drover.EventText, drover.EventToolCall, drover.EventToolCall, drover.EventToolResult,
		drover.EventToolResult, drover.EventUsage, drover.EventAdmission, drover.EventNotice, drover.EventWaiting, drover.EventOutcome,
	}
	var calls []string
	for n := 1; n <= 60; n++ {
		event := drover.Event{Cursor: drover.Cursor(strconv.Itoa(n)), Type: types[chance.IntN(len(types))], Message: "m", Text: fmt.Sprint(n, " ")}
		switch event.Type {
		case drover.EventText:
			event.Text += strings.Repeat("x", chance.IntN(2)*longText/2) + []string{"", "\n\n", "```"}[chance.IntN(3)]
		case drover.EventToolCall:
			calls, event.Tool = append(calls, event.Text), &drover.ToolCall{ID: event.Text}
		case drover.EventToolResult:
			if event.Tool = (&drover.ToolCall{}); len(calls) > 0 {
				event.Tool.ID = calls[chance.IntN(len(calls))]
			}
		case drover.EventOutcome:
			event.Message = []drover.MessageID{"m", "queued"}[chance.IntN(2)]
		default:
		}
		events = append(events, event)
	}
	return events
}

func TestAStreamThatIsCutAnywhereLeavesNoGapAndNoRepeat(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		events := someEvents(chance)
		unbroken := screen{blocks: map[drover.Cursor]string{}}
		unbroken.follow(&fold{}, events)

		broken, resume := screen{blocks: map[drover.Cursor]string{}}, drover.Cursor("")
		for seen := 0; seen < len(events); {
			seen = min(seen+1+chance.IntN(8), len(events))
			from, _ := strconv.Atoi(string(resume))
			f := &fold{cursor: resume}
			broken.follow(f, events[from:seen])
			resume = f.ResumeAfter()
		}
		if diff := cmp.Diff(unbroken, broken, cmp.AllowUnexported(screen{})); diff != "" {
			t.Fatalf("(-unbroken +broken):\n%.2000s", diff)
		}
	}
}

func TestALongAnswerIsDividedOnlyOutsideItsCode(t *testing.T) {
	s, long := screen{blocks: map[drover.Cursor]string{}}, strings.Repeat("x", longText)
	var events []drover.Event
	for n, text := range []string{"```\n" + long + "\n\n", "```\n", "\n", "next", strings.Repeat("x", longestText), "last"} {
		events = append(events, drover.Event{Cursor: drover.Cursor(strconv.Itoa(n)), Type: drover.EventText, Text: text})
	}
	s.follow(&fold{}, events)
	if diff := cmp.Diff([]drover.Cursor{"0", "3", "5"}, s.order); diff != "" {
		t.Error(diff)
	}
}
