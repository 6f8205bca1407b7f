package session

// FolderOpState tracks a folder operation, which is drover's own work in a session's folder: preparing it,
// running a check, or saving what a message did. A session runs one at a time, and each is safe to begin
// again after a restart.
type FolderOpState int

// The states of a folder operation.
const (
	NoFolderOp FolderOpState = iota
	FolderOpRuns
	FolderOpEnds
)

// driveFolderOp starts the folder operation that the work's phase calls for. If the work was cut during an
// operation, this also ends the work once that operation has stopped.
func (s *step) driveFolderOp() {
	if s.FolderOp != NoFolderOp {
		return
	}
	switch cut := s.Work.Cut; {
	case cut.Kind == "":
	case s.Work.Phase == Starting:
		s.endWork(cut)
	case s.Work.Phase == Verifying:
		s.finishCut(cut)
	}
	switch {
	case s.world.ShuttingDown:
	case s.Work.Phase == Verifying:
		s.FolderOp = FolderOpRuns
		s.startCheck()
	case s.Work.Phase == Committing && s.Worktree != nil:
		s.FolderOp = FolderOpRuns
		s.do(CommitWork{Message: s.Work.Root, Outcome: s.Work.Result.Outcome, Offline: s.Work.Cut.Kind.final(), Checked: s.Work.Checked, Interim: s.Work.Interim})
	case s.Work.Phase == Committing:
		s.FolderOp = FolderOpRuns
		s.do(SaveWork{Message: s.Work.Root})
	}
}

// cutFolderOp ends the work as soon as its folder operation has stopped.
func (s *step) cutFolderOp(cut Cut) {
	if !s.Work.Cut.Kind.endsProcess() {
		s.Work.Cut = cut
	}
	s.endFolderOp()
}

func (s *step) endFolderOp() {
	if s.FolderOp == FolderOpRuns {
		s.FolderOp = FolderOpEnds
		s.do(EndFolderOp{})
	}
}
