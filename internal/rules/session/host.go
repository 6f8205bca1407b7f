package session

import (
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/placement"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

// These inputs place a session on a host of a fleet, and handle the loss of that host.
type (
	// Take is an [Offer] from a host to a session that has no host yet. Dir and Worktree are where the
	// session would work on that host.
	Take struct {
		Host, Dir string
		Worktree  *drover.Worktree
	}
	// Decline means that a host cannot start a session that has no host yet.
	Decline struct{ Host string }
	// Unplaceable means that no host suits a session that [State.SeeksHost].
	Unplaceable struct{}
	// HostGone means that the session's host is away, and its agents are gone. A
	// session that has handed nothing over is then free to go to another.
	HostGone struct{}
	// HostRetired follows HostGone. It ends all work, and closes the session. With a Need, the session goes on
	// elsewhere from its pushed branch instead.
	HostRetired struct{ Need *placement.Need }
)

// lostHost tells an agent why its folder may lack work that the prompt, or an earlier one, led to.
const lostHost = "The machine that this session ran on is gone, with its conversation. The folder has the branch as it was last pushed, " +
	"and nothing that was done after that. Look at the latest commits first."

// CanOutliveHost reports whether a session's finished work is on a remote, from which another host can fetch it.
func (s State) CanOutliveHost() bool {
	return !s.Closed && s.Worktree != nil && s.Worktree.Repo != "" && s.Worktree.Push
}

// SeeksHost reports whether the session has no host, and wants a turn or has lost its own.
func (s State) SeeksHost() bool {
	_, wanted := s.Claim()
	return (wanted || s.Orphan && !s.Closed) && s.Host == "" && s.Need != nil
}

func (Unplaceable) apply(s *step) {
	if s.Orphan && !s.Closed {
		s.Orphan = false
		s.closeWith("its host was retired, and " + s.Need.Lack().Error())
	} else if s.SeeksHost() {
		s.rejectQueue(rejection.Cause{Kind: drover.RejectedStartFailed, Detail: s.Need.Lack().Error()})
		s.Need = new(s.Need.Afresh()) // A retry asks every host again, since the cause may be fixed by then.
	}
}

func (in Take) apply(s *step) {
	if s.Host != "" || s.Need == nil {
		return
	}
	s.Host, s.Worktree = in.Host, in.Worktree
	if s.Dir != in.Dir {
		s.Dir = in.Dir
		for _, message := range slices.Concat(s.Work.Lineage, s.Queue) {
			if message.Open() {
				s.edit(message).Dir = in.Dir
			}
		}
	}
	if s.Orphan {
		s.Orphan, s.Need = false, nil
		s.notice(fmt.Sprintf("Host %s has taken the task over, from its branch as that was last pushed.", s.Host))
	}
	Offer{}.apply(s)
}

func (in Decline) apply(s *step) {
	if s.Need != nil {
		s.Need = new(s.Need.Without(in.Host))
	}
}

// stay binds the session to its host, which from now on has its history.
func (s *step) stay() {
	s.Need = nil
	if s.Host != "" {
		s.edit(s.Work.head()).Host = s.Host
		s.edit(s.Work.attempt()).Host = s.Host
	}
}

func (HostGone) apply(s *step) {
	s.FolderOp, s.Sight = NoFolderOp, Sight{}
	s.processGone(Cut{Kind: CutDaemonDied, Detail: fmt.Sprintf("Host %s went away in mid-turn.", s.Host)})
	if s.Need == nil || s.Host == "" || s.Work.Phase != "" && (s.Work.Phase != Starting || s.Work.Cut.Kind != "") {
		return
	}
	if s.Busy() {
		s.notice(fmt.Sprintf("Host %s went away before it handed anything over, so any host that suits may take this.", s.Host))
	}
	if s.Work.Phase == Starting {
		s.requeue()
	}
	s.Host, s.Conversation, s.Payer, s.LoginDir = "", "", "", ""
}

// requeue puts work back in the queue that was never handed over.
func (s *step) requeue() {
	head := s.Work.head()
	s.Work = Work{}
	s.enqueue(s.edit(head), true)
}

func (in HostRetired) apply(s *step) {
	retired := fmt.Sprintf("its host %s was retired", s.Host)
	if in.Need == nil || !s.CanOutliveHost() {
		s.closeWith(retired)
		return
	}
	if s.Work.Phase == Verifying && s.Work.Cut.Kind == "" && s.world.Policy.Enabled { // Nothing is committed before the check has passed.
		s.Work.Phase, s.Work.Wait = Waiting, Wait{Label: "host retired", Until: s.world.Now, Free: true, StopReason: drover.StopOther}
	}
	switch {
	case s.Work.Phase == "":
	case s.Work.Phase == Waiting && !s.AtGate():
		s.Work.PromptKnown, s.Work.Lost, s.Work.Wait.Compact = false, false, false
	case s.Work.Phase == Starting && s.Work.Continue == nil && s.Work.Cut.Kind == "" && len(s.Work.Lineage) == 1:
		s.requeue()
	default:
		s.abandon(retired)
	}
	s.notice(fmt.Sprintf("Host %s was retired, so the task goes on elsewhere.", s.Host))
	s.Host, s.Need, s.Orphan, s.Attached, s.Visit = "", in.Need, true, false, ""
	s.Conversation, s.Established, s.Doubt, s.Payer, s.LoginDir, s.Reach = "", false, "", "", "", ""
	s.Handoff, s.CostBefore = lostHost, s.Spent.CostMicroUSD
}

// closeWith ends all work, and closes the session.
func (s *step) closeWith(why string) {
	wasClosed := s.Closed
	s.Closed, s.Pause, s.Attached, s.Visit = true, Pause{}, false, ""
	if s.Work.Phase != "" {
		s.abandon(why)
	}
	s.rejectQueue(rejection.Cause{Kind: drover.RejectedChatClosed, Detail: why})
	if !wasClosed {
		s.record(drover.Event{Type: drover.EventClosed, Actor: s.world.Actor})
	}
}

func (s *step) abandon(why string) {
	if s.Work.Phase == Starting {
		s.reject(s.Work.attempt(), rejection.Cause{Kind: drover.RejectedChatClosed, Detail: why})
	}
	r := s.abandoned(why)
	s.withdrawAsks()
	s.settleContinue(r)
	s.conclude(r)
}

// abandoned returns the result of work whose host is gone for good.
func (s *step) abandoned(why string) Result {
	switch state := s.Work.head().DispatchState; {
	case state == drover.DispatchRejected:
		return Result{Outcome: drover.OutcomeRejected}
	case s.Work.Phase == Committing && (s.Worktree == nil || s.Work.Result.Outcome != drover.OutcomeCompleted):
		return s.Work.Result
	case state != drover.DispatchAccepted:
		return Result{
			Outcome: drover.OutcomeUnknown, StopReason: drover.StopUnknown,
			Detail: sentence("nobody can tell whether the agent got the message", why, "look at its folder there before you send it to a new session"),
		}
	}
	detail := sentence("the work was left unfinished", why, "what it did is in "+s.Dir+" there")
	return Result{
		Outcome: drover.OutcomeFailed, StopReason: drover.StopOther, Detail: detail, Label: "host retired",
		Failure: &drover.Failure{Class: drover.FailureOther, Detail: detail},
	}
}
