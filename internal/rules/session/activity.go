package session

import (
	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
)

// Activity returns the session's state for a timeline. Unlike [State.Summary], it counts a check as
// running, and gives a cause only if the session has open work that cannot run.
func (s State) Activity(holds account.Holds) (drover.SessionState, drover.WaitCause) {
	ifBusy := func(cause drover.WaitCause) drover.WaitCause {
		if s.Busy() {
			return cause
		}
		return ""
	}
	switch {
	case s.Work.firstPending() != nil:
		return drover.SessionWaiting, drover.WaitApproval
	case s.Reach != "" && s.Busy():
		return drover.SessionWaiting, drover.WaitRemote
	case s.live() && !s.Work.Yielded, s.Sight.Awaited:
		return drover.SessionRunning, ""
	case s.Closed:
		return drover.SessionIdle, ""
	case s.Attached:
		return drover.SessionPaused, ifBusy(drover.WaitAttached)
	case s.Halted():
		return drover.SessionHalted, ifBusy(drover.WaitSessionHalted)
	case s.Paused():
		return drover.SessionPaused, ifBusy(drover.WaitSessionPaused)
	case !s.Busy():
		return drover.SessionIdle, ""
	case s.Work.Phase == "" && s.Queue[0].Awaits:
		return drover.SessionWaiting, drover.WaitAfter
	case s.AwaitsSubtasks():
		return drover.SessionWaiting, drover.WaitSubtasks
	case holds.On(s.NextModel()).Placed():
		return drover.SessionWaiting, drover.WaitAccountHeld
	case s.Work.Phase == Waiting:
		return drover.SessionWaiting, drover.WaitContinue
	}
	return drover.SessionWaiting, drover.WaitNoFreeSlot
}
