package schedulerules

import (
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
)

// lateAfter is how late a run may start before its prompt gets a note that says so.
const lateAfter = time.Minute

// A Try holds what one attempt at a run adds to the schedule's request.
type Try struct {
	ID       drover.MessageID
	Deadline time.Time
	// Note tells the agent that the run is late, if it is.
	Note string
}

// Of returns the request to send. The note goes last, since a prompt may be a
// slash command.
func (t Try) Of(request drover.Request) drover.Request {
	request.ID, request.Deadline = t.ID, t.Deadline
	if noted := request.Prompt + "\n\n" + t.Note; t.Note != "" && len(noted) <= drover.MaxPromptBytes {
		request.Prompt = noted
	}
	return request
}

func (s *step) try() {
	slot := s.Current.Slot
	deadline, err := s.deadlineOf(slot, s.cadence)
	if err != nil || s.Deadline != "" && !deadline.After(s.now) {
		sentence := fmt.Sprintf("Schedule %s missed its run for %s, since the deadline (%s) passed before it could start. %s",
			s.Name, s.when(slot), s.Deadline, s.Current.Detail)
		s.dropCurrent(missedDeadline)
		s.giveUp(ruleDeadlinePassed, strings.TrimSpace(sentence))
		return
	}
	id := text.Digest(fmt.Sprintf("%s %d %d", s.Key, slot.UnixMicro(), s.Current.Tries))
	s.Try = &Try{ID: drover.MessageID(id), Deadline: deadline, Note: s.note()}
}

func (s *step) note() string {
	late := s.now.Sub(s.Current.Slot)
	if late < lateAfter && s.Current.Replaces == 0 || s.Work.Issues != "" {
		return ""
	}
	note := fmt.Sprintf("[From drover: this scheduled run was due at %s, and is %s late.", s.when(s.Current.Slot), late.Round(time.Second))
	if s.Current.Replaces > 0 {
		note += fmt.Sprintf(" It also stands in for %d missed before it.", s.Current.Replaces)
	}
	return note + "]"
}
