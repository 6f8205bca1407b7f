package session

import "github.com/drover-sh/drover"

// unprepared reports whether the folder needs a [Prepare] before the handover. A
// review makes and discards the checkouts of its own sessions.
func (s *step) unprepared() bool {
	return !s.Work.Prepared && s.Role.Review == "" && (s.Worktree != nil || s.world.Checkpoints)
}

// prepare asks for a [Prepare]. Call it only once the agent is ready, so that the handover follows at once
// and finds the folder as it was prepared.
func (s *step) prepare() {
	s.FolderOp = FolderOpRuns
	s.do(Prepare{Message: s.Work.Root})
}

func (in Prepared) apply(s *step) {
	if s.Work.Phase != Starting || s.FolderOp == NoFolderOp {
		return
	}
	ended := s.FolderOp == FolderOpEnds
	switch s.FolderOp = NoFolderOp; {
	case ended:
	case in.Gone:
		s.endAgent() // A start makes it again.
	case in.Cause.Kind != "":
		s.rejectAttempt(in.Cause)
	default:
		// The next daemon may come much later, so it prepares the folder again.
		if s.Work.Prepared = !s.world.ShuttingDown; in.Head != "" && s.Work.Continue == nil {
			s.edit(s.Work.Lineage[0]).BeganAt = in.Head
		}
	}
}

// leavesWork reports whether the work's changes must be committed or saved before its outcome is written.
// A checkpoint is skipped if the host is away, so that a stop need not wait for the host.
func (s *step) leavesWork() bool {
	return s.Work.head().DispatchState != drover.DispatchRejected && (s.Worktree != nil || s.Work.Prepared && !s.world.Away)
}

func (in Saved) apply(s *step) {
	if s.Work.Phase != Committing || s.FolderOp == NoFolderOp || s.Worktree != nil {
		return
	}
	s.FolderOp = NoFolderOp
	s.edit(s.Work.head()).Changes = in.Changes
	s.conclude(s.Work.Result)
}
