package session

import "github.com/drover-sh/drover"

// yieldToPerson ends the agent of an attached session once its turn is over.
func (s *step) yieldToPerson() {
	if s.Attached && (s.Task.Phase == "" || s.Task.Phase == Waiting) {
		s.endAgent()
	}
}

func (s State) attachedWait() *drover.Wait {
	return &drover.Wait{Cause: drover.WaitAttached, Label: "open in the agent's own interface"}
}
