package session

import (
	"slices"

	"github.com/drover-sh/drover"
)

// A Delegation is what a task knows of its subtasks.
//
// When its agent answers while some are unreported, the work is committed and waits, with no slot. They land on its
// branch meanwhile. A continue then brings the report, and the check runs only after an answer with none pending.
type Delegation struct {
	Limit    int      `json:"limit"`
	Subtasks []string `json:"subtasks,omitempty"`
	// Pending is set from the start of a subtask until a report is written.
	Pending bool `json:"pending,omitempty"`
	// Report goes with each prompt until the agent has answered.
	Report string `json:"report,omitempty"`
}

// These inputs are about a task's subtasks.
type (
	// Delegated means that a subtask has begun, or begins again.
	Delegated struct{ Name string }
	// SubtasksEnded means that none of them can get further by itself.
	SubtasksEnded struct{ Report string }
)

// AwaitsSubtasks reports whether the work is committed, and waits for a [SubtasksEnded].
func (s State) AwaitsSubtasks() bool {
	return s.Work.Phase == Waiting && s.Work.Wait.Subtasks && s.Delegation.Pending
}

func (in Delegated) apply(s *step) {
	if s.Delegation.Pending = true; !slices.Contains(s.Delegation.Subtasks, in.Name) {
		s.Delegation.Subtasks = append(slices.Clip(s.Delegation.Subtasks), in.Name)
	}
}

func (in SubtasksEnded) apply(s *step) {
	if s.AwaitsSubtasks() {
		s.Delegation.Pending, s.Delegation.Report, s.Work.Wait.Until = false, in.Report, s.world.Now
	}
}

// awaitSubtasks follows the interim commit. The next turn prepares the folder again, which brings their work in.
func (s *step) awaitSubtasks() {
	s.Work.Interim, s.Work.Prepared, s.Work.Result, s.Work.Kept, s.Work.Loops = false, false, Result{}, 0, Loops{}
	s.wait(Wait{Label: "subtasks have ended", Until: s.world.Now, Free: true, Subtasks: true, StopReason: drover.StopOther})
}

func subtasksWait() *drover.Wait {
	return &drover.Wait{Cause: drover.WaitSubtasks, Label: "its subtasks are at work"}
}
