package web

import (
	"context"
	"errors"
	"html/template"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/store"
)

const (
	// window is how many events one page shows, however many the session has.
	window = 500
	// readAhead is how far past a page's end the results of its calls are looked for.
	readAhead = 100
)

// A transcript is part of a session's journal, as blocks.
type transcript struct {
	fold
	service *Service
	session string
	// end is set if the page stops before the present.
	end drover.Cursor

	// Blocks is what a page starts with, and Earlier the end of the page before it.
	Blocks  []template.HTML
	Earlier drover.Cursor
}

// A shownBlock has the message, where a block tells how that stands.
type shownBlock struct {
	*block
	About *messageState
}

func (t *transcript) readLatest(ctx context.Context) error {
	events, err := t.service.Store.EventsBefore(ctx, t.session, t.end, window+1)
	if err != nil {
		return journalError(err)
	}
	if len(events) > window {
		// An answer that is cut in two could lose the start of a list or of code.
		first := 1 + max(slices.IndexFunc(events[1:window/2], func(e drover.Event) bool { return e.Type != drover.EventText }), 0)
		t.cursor, t.Earlier, events = events[first-1].Cursor, events[first].Cursor, events[first:]
	}
	blocks := t.addAll(events)
	if t.end != "" {
		later, err := t.service.Store.Events(ctx, store.EventFilter{Session: t.session, After: t.cursor}, readAhead)
		if err != nil {
			return journalError(err)
		}
		t.addAll(slices.DeleteFunc(later, func(e drover.Event) bool { return e.Type != drover.EventToolResult }))
		for _, b := range t.open {
			b.Open = false
		}
	}
	t.Blocks, err = t.render(ctx, blocks)
	return err
}

// A delta is what some events change on a page.
type delta struct {
	blocks, states []template.HTML
	// beyondText is set if more happened than that the agent spoke.
	beyondText, more bool
}

func (t *transcript) readOn(ctx context.Context) (n delta, err error) {
	events, err := t.service.Store.Events(ctx, store.EventFilter{Session: t.session, After: t.cursor}, window)
	if err != nil {
		return n, journalError(err)
	}
	var moved []drover.MessageID
	for _, event := range events {
		if event.Type != drover.EventText {
			n.beyondText = true
			if event.Message != "" && !slices.Contains(moved, event.Message) {
				moved = append(moved, event.Message)
			}
		}
	}
	for _, id := range moved {
		message, err := t.stateOf(ctx, id)
		if err != nil {
			return n, err
		}
		state, err := renderTemplate("state", message)
		if err != nil {
			return n, err
		}
		n.states = append(n.states, state)
	}
	n.more = len(events) == window
	n.blocks, err = t.render(ctx, t.addAll(events))
	return n, err
}

// addAll returns each block that the events touched, once, with the new ones in order.
func (t *transcript) addAll(events []drover.Event) (touched []*block) {
	seen := map[*block]bool{}
	for _, event := range events {
		for _, b := range t.add(event) {
			if !seen[b] {
				seen[b], touched = true, append(touched, b)
			}
		}
	}
	return touched
}

func (t *transcript) render(ctx context.Context, blocks []*block) (rendered []template.HTML, err error) {
	messages := map[drover.MessageID]*messageState{}
	for _, b := range blocks {
		aboutMessage := b.Attempt == "" && slices.Contains([]drover.EventType{drover.EventAdmission, drover.EventHandover, drover.EventOutcome}, b.Type)
		if aboutMessage && messages[b.Message] == nil {
			message, err := t.stateOf(ctx, b.Message)
			if err != nil {
				return nil, err
			}
			messages[b.Message] = &message
		}
		html, err := renderTemplate("block", shownBlock{b, messages[b.Message]})
		if err != nil {
			return nil, err
		}
		if html != "" {
			rendered = append(rendered, html)
		}
	}
	return rendered, nil
}

func (t *transcript) stateOf(ctx context.Context, id drover.MessageID) (messageState, error) {
	message, err := t.service.Engine.Message(ctx, string(id))
	if err != nil || message.Outcome == drover.OutcomeCompleted {
		return messageState{Message: message}, err
	}
	stored, err := t.service.Store.Session(ctx, t.session)
	if err != nil {
		return messageState{}, problem.Session(t.session, err)
	}
	return t.service.stateOf(ctx, message, stored.State)
}

func journalError(err error) error {
	if errors.Is(err, store.ErrBadCursor) {
		return problem.New(drover.ProblemInvalidRequest, "That is no place in the session's log; open the session again.")
	}
	return problem.Store(err)
}
