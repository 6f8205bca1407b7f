package session

// ChoreState is the life of a check or a commit. A session has one at a time, and
// both are safe to begin again after a restart.
type ChoreState int

// The states of a chore.
const (
	NoChore ChoreState = iota
	ChoreRuns
	ChoreEnds
)

// driveChore starts what the task's phase calls for.
func (s *step) driveChore() {
	if s.Chore != NoChore {
		return
	}
	if s.Task.Phase == Verifying && s.Task.Cut.Kind != "" {
		s.finishCut(s.Task.Cut)
	}
	switch {
	case s.world.ShuttingDown:
	case s.Task.Phase == Verifying:
		s.Chore = ChoreRuns
		s.startCheck()
	case s.Task.Phase == Committing:
		s.Chore = ChoreRuns
		s.do(CommitWork{Message: s.Task.Root, Outcome: s.Task.Result.Outcome})
	}
}
