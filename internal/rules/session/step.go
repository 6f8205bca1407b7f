package session

import (
	"slices"

	"github.com/drover-sh/drover"
)

// Step applies one input, and returns the next state with what the engine must commit and do.
func Step(state State, input Input, world World) (State, Duties) {
	s := &step{State: state, world: world, duties: Duties{Holds: world.Holds}}
	input.apply(s)
	s.dropIdleLook()
	s.yieldSlot()
	s.driveFolderOp()
	s.dropIdleSwitch()
	s.yieldToPerson()
	s.driveProcess()
	s.duties.Totals, s.LastTotals = s.world.Totals, s.world.Totals
	return s.State, s.duties
}

// A step holds the next state and its duties while one input is applied.
type step struct {
	State
	world  World
	duties Duties
}

func (s *step) do(effect Effect) { s.duties.Effects = append(s.duties.Effects, effect) }

// record journals an event of the work, or of the session if there is none.
func (s *step) record(event drover.Event) {
	event.Time, event.Session = s.world.Now, s.Name
	if event.Message == "" {
		event.Message = s.Work.Root
	}
	s.duties.Events = append(s.duties.Events, event)
}

func (s *step) recordAbout(message *Message, event drover.Event) { s.record(about(message, event)) }

func about(message *Message, event drover.Event) drover.Event {
	event.Message = message.Root
	if message.ID != message.Root {
		event.Attempt = message.ID
	}
	return event
}

func (s *step) notice(sentence string) {
	s.record(drover.Event{Type: drover.EventNotice, Text: sentence})
}

// edit returns a copy of a message that this step may write to. The copy takes
// the original's place in the work or the queue, and is among the duties.
func (s *step) edit(message *Message) *Message {
	sameID := func(other *Message) bool { return other.ID == message.ID }
	if i := slices.IndexFunc(s.duties.Messages, sameID); i >= 0 {
		return s.duties.Messages[i]
	}
	edited := new(*message)
	s.duties.Messages = append(s.duties.Messages, edited)
	if i := slices.IndexFunc(s.Work.Lineage, sameID); i >= 0 {
		s.Work.Lineage = slices.Clone(s.Work.Lineage)
		s.Work.Lineage[i] = edited
	}
	if i := slices.IndexFunc(s.Queue, sameID); i >= 0 {
		s.Queue = slices.Clone(s.Queue)
		s.Queue[i] = edited
	}
	if s.Work.Continue != nil && sameID(s.Work.Continue) {
		s.Work.Continue = edited
	}
	return edited
}
