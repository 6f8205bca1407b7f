package session

// ChoreState is the life of drover's own work in a session's folder: preparing
// it, a check, or saving what a message did. A session has one at a time, and
// each is safe to begin again after a restart.
type ChoreState int

// The states of a chore.
const (
	NoChore ChoreState = iota
	ChoreRuns
	ChoreEnds
)

// driveChore starts what the task's phase calls for. A task that was cut during a
// chore ends here, once the chore has.
func (s *step) driveChore() {
	if s.Chore != NoChore {
		return
	}
	switch cut := s.Task.Cut; {
	case cut.Kind == "":
	case s.Task.Phase == Starting:
		s.endTask(cut)
	case s.Task.Phase == Verifying:
		s.finishCut(cut)
	}
	switch {
	case s.world.ShuttingDown:
	case s.Task.Phase == Verifying:
		s.Chore = ChoreRuns
		s.startCheck()
	case s.Task.Phase == Committing && s.Worktree != nil:
		s.Chore = ChoreRuns
		s.do(CommitWork{Message: s.Task.Root, Outcome: s.Task.Result.Outcome, Offline: s.Task.Cut.Kind.final()})
	case s.Task.Phase == Committing:
		s.Chore = ChoreRuns
		s.do(SaveWork{Message: s.Task.Root})
	}
}

// cutChore ends the task as soon as its chore has stopped.
func (s *step) cutChore(cut Cut) {
	if !s.Task.Cut.Kind.endsProcess() {
		s.Task.Cut = cut
	}
	s.endChore()
}

func (s *step) endChore() {
	if s.Chore == ChoreRuns {
		s.Chore = ChoreEnds
		s.do(EndChore{})
	}
}
