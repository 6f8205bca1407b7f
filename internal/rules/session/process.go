package session

import (
	"cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// driveProcess moves the process one state towards what the work needs.
func (s *step) driveProcess() {
	if s.world.ShuttingDown || s.FolderOp != NoFolderOp || s.Work.Yielded || s.Work.Phase != Starting && s.Work.Phase != Checking {
		return
	}
	switch s.Process.State {
	case Absent:
		start := StartAgent{Model: s.workModel(), Conversation: s.Conversation, Established: s.Established, Find: s.Doubt}
		if s.Work.Phase == Checking {
			start.Find = s.Work.attempt().ID
		}
		s.Process = Process{State: Launching, Model: start.Model, Setup: s.world.Setup, Env: s.world.Env, WantsSandbox: s.Sandbox}
		s.do(start)
	case Ready:
		switch {
		case s.Work.Phase != Starting || !s.processFits():
			s.endAgent()
		case s.unprepared():
			s.prepare()
		default:
			s.handOver()
		}
	case Launching, Ending:
	}
}

func (s *step) workModel() string { return cmp.Or(string(s.Work.head().Model), s.Model) }

// processFits reports whether the running process can be reused, because a new one would start with the
// same settings. A changed environment is ignored if the agent could not resume its conversation.
func (s *step) processFits() bool {
	sameEnv := s.world.Env == "" || s.world.Env == s.Process.Env || !s.Process.Resumes
	return sameEnv && s.Process.Model == s.workModel() && s.Process.Setup == s.world.Setup && s.Process.WantsSandbox == s.Sandbox
}

func (s *step) endAgent() {
	if s.Process.State == Launching || s.Process.State == Ready {
		s.Process.State = Ending
		s.do(EndAgent{})
	}
}

func (in Started) apply(s *step) {
	if s.Process.State != Launching {
		return
	}
	s.Process.State, s.Process.Resumes, s.Process.Sandbox = Ready, in.Resumes, in.Sandbox
	s.Conversation, s.Payer, s.LoginDir = in.Conversation, in.Payer, in.LoginDir
	if in.Forgot {
		s.Established, s.Work.Lost = false, s.Work.PromptKnown
		s.notice("The agent cannot resume this conversation, so it starts afresh.")
	}
	if s.Doubt != "" && in.Evidence != recovery.Unclear {
		s.duties.LateEvidence = LateEvidence{ID: s.Doubt, Evidence: in.Evidence}
		s.Established = s.Established || in.Evidence == recovery.Found
	}
	s.Doubt = ""
	if s.Work.Phase == Checking {
		s.weigh(in.Evidence)
	}
}

func (in StartFailed) apply(s *step) {
	wanted := s.Process.State == Launching
	s.processGone(Cut{Kind: CutAgentExited, Detail: in.Cause.Detail})
	switch {
	case !wanted:
	case s.Work.Phase == Checking:
		// The history is still there, and the next process may live to read it.
		if s.Work.FailedChecks++; s.Work.FailedChecks > maxMisfires {
			s.weigh(recovery.Unclear)
		}
	case s.Work.Phase == Starting:
		if in.Cause.Kind == drover.RejectedNotSignedIn {
			s.holdAccount(account.Hold{Class: drover.FailureAuth, Label: "not signed in"}, false)
		}
		if in.Cause.Kind != drover.RejectedNotSignedIn || !s.keepForMove(in.Cause) {
			s.rejectAttempt(in.Cause)
		}
	}
}

func (in Moved) apply(s *step) {
	// If the session has no conversation, this came late from an agent that the session has left.
	if s.Conversation != "" {
		s.Conversation, s.Established = in.Conversation, false
	}
}

// apply ends the unused agent, unless the session has open work and the agent could not resume it.
func (Idle) apply(s *step) {
	if s.HoldsSlot() || !s.Process.Resumes && s.Busy() {
		return
	}
	if s.AtGate() {
		s.Work.Cut = Cut{Kind: CutParked, Detail: "Too many agents were waiting, so this one was ended until the answer comes."}
	}
	s.endAgent()
}

func (in Exited) apply(s *step) {
	s.Process = Process{}
	if s.Work.Phase == Running && s.Work.attempt().ID != in.Given {
		// The process had already exited when the handover was decided, so it never got the prompt.
		Undelivered{rejection.Cause{Kind: drover.RejectedProviderExited, Detail: in.Detail}}.apply(s)
	}
	s.processGone(Cut{Kind: CutAgentExited, Detail: "The agent exited in mid-turn: " + in.Detail})
}

func (Restarted) apply(s *step) {
	s.processGone(Cut{Kind: CutDaemonDied, Detail: "The daemon died in mid-turn."})
}

// apply ends the agent without interrupting it, since an interrupt tells the model that the person
// objected.
func (Suspend) apply(s *step) {
	if s.Work.Phase == Running && s.Work.Cut.Kind == "" {
		s.Work.Cut = Cut{Kind: CutSuspended, Detail: "The daemon was stopped in mid-turn."}
	}
	if s.Work.Phase != Committing { // A push may yet get through.
		s.endFolderOp()
	}
	s.endAgent()
}

func (s *step) processGone(cut Cut) {
	s.Process = Process{}
	if s.Work.Phase != Running {
		return
	}
	if s.Work.Cut.Kind == "" {
		s.Work.Cut = cut
	}
	if s.Work.attempt().DispatchState == drover.DispatchAccepted && !s.Work.Erased {
		s.Work.PromptKnown = true
	}
	s.turnWasCut()
}
