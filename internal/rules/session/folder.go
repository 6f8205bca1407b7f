package session

import "github.com/drover-sh/drover"

// unprepared reports whether the folder needs a [Prepare] before the handover. A
// review makes and discards the checkouts of its own sessions.
func (s *step) unprepared() bool {
	return !s.Task.Prepared && s.Role.Review == "" && (s.Worktree != nil || s.world.Checkpoints)
}

// prepare waits for an agent that is ready, so that the handover follows at once
// and finds the folder as it was prepared.
func (s *step) prepare() {
	s.Chore = ChoreRuns
	s.do(Prepare{Message: s.Task.Root})
}

func (in Prepared) apply(s *step) {
	if s.Task.Phase != Starting || s.Chore == NoChore {
		return
	}
	ended := s.Chore == ChoreEnds
	switch s.Chore = NoChore; {
	case ended:
	case in.Gone:
		s.endAgent() // A start makes it again.
	case in.Cause.Kind != "":
		s.rejectAttempt(in.Cause)
	default:
		// The next daemon may come much later, so it prepares the folder again.
		if s.Task.Prepared = !s.world.ShuttingDown; in.Head != "" && s.Task.Continue == nil {
			s.edit(s.Task.Lineage[0]).BeganAt = in.Head
		}
	}
}

// leavesWork reports whether what the task did must be committed or saved before
// its outcome. A checkpoint is not worth keeping a stop waiting for a host.
func (s *step) leavesWork() bool {
	return s.Task.head().DispatchState != drover.DispatchRejected && (s.Worktree != nil || s.Task.Prepared && !s.world.Away)
}

func (in Saved) apply(s *step) {
	if s.Task.Phase != Committing || s.Chore == NoChore || s.Worktree != nil {
		return
	}
	s.Chore = NoChore
	s.edit(s.Task.head()).Changes = in.Changes
	s.conclude(s.Task.Result)
}
