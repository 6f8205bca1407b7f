package taskrules

import "github.com/drover-sh/drover"

// EventOf returns the event that a task's change calls for, if any.
func EventOf(was, s State) (event drover.Event, due bool) {
	event = drover.Event{Type: drover.EventTask, Session: s.Name, Task: &s.Task, Actor: s.Asker}
	if s.Attended {
		event.Origin = drover.OriginPerson
	}
	switch {
	case s.Arrival.Undone && !was.Arrival.Undone:
		event.Rule = "undone"
	case s.Proposal != nil && s.Proposal.Announced && (was.Proposal == nil || !was.Proposal.Announced):
		event.Rule = "opened"
	case len(s.Subtasks) > len(was.Subtasks):
		event.Rule = "delegated"
	case s.Landed == was.Landed:
	case s.Arrival.ByHand:
		event.Rule = "merged"
	default:
		event.Rule = "landed"
	}
	// A quick message can begin and end between two observations.
	restsAgain := !s.State.InHand() && s.State != drover.TaskClosed && s.Message != was.Message
	return event, !s.Dormant && (was.State != s.State || s.Blocked && !was.Blocked || s.Declined && !was.Declined || restsAgain || event.Rule != "")
}
