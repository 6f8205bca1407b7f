package session

import (
	"cmp"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/sys/text"
)

// View returns a message as people see it, with what it is stuck behind.
func (s State) View(message Message, world World) drover.Message {
	view := message.Message
	switch {
	case !view.Open():
	case s.lacksHost(world) && s.Front().Root == message.Root:
		view.Wait = world.HostWait
	case s.Reach != "" && s.Front().Root == message.Root:
		view.Wait = s.reachWait()
	case message.Root != s.Work.Root:
		view.Wait = s.queueWait(&message, world)
	case s.Work.Phase == Waiting || s.Work.Phase == Verifying || s.Work.Yielded || s.Work.firstPending() != nil:
		view.Wait = s.workWait(world)
	}
	if view.Open() && s.Worktree != nil {
		view.Branch = &drover.Branch{Name: s.Worktree.Branch, Base: s.Worktree.Base}
	}
	if view.Wait != nil {
		view.WaitingUntil = view.Wait.Until
	}
	return view
}

// Front returns the open message that is first in line, or nil.
func (s State) Front() *Message {
	switch {
	case len(s.Work.Lineage) > 0:
		return s.Work.head()
	case len(s.Queue) > 0:
		return s.Queue[0]
	}
	return nil
}

// Open returns the open message with an id, or nil.
func (s State) Open(id drover.MessageID) *Message {
	for _, messages := range [][]*Message{s.Work.Lineage, {s.Work.Continue}, s.Queue} {
		for _, message := range messages {
			if message != nil && message.ID == id {
				return message
			}
		}
	}
	return nil
}

// Summary returns the session as people see it. The caller adds its messages.
func (s State) Summary(world World) drover.Session {
	view := drover.Session{
		Name: s.Name, Host: s.Host, Agent: s.Agent, Account: world.Account, Dir: s.Dir, Model: drover.OptionalText(s.Model),
		Conversation: drover.OptionalText(s.Conversation), Payer: drover.OptionalText(s.Payer),
		Queued: len(s.Queue), Continues: s.Continues, LastTurn: drover.OptionalText(s.LastTurn),
		Usage: s.Spent.Usage, WorkMs: s.Spent.WorkMs, Budget: budget.Merge(world.Guards.SessionBudget, s.Budget),
		Policy: cmp.Or(s.Policy, world.Guards.DefaultPolicy), Approvals: s.Work.pending(),
		Review: s.Role.Review, Worktree: s.Worktree, CreatedAt: s.CreatedAt,
	}
	switch {
	case s.lacksHost(world):
		view.State, view.Wait = drover.SessionWaiting, world.HostWait
		if s.Work.Phase == "" {
			view.Queued--
		}
	case s.Reach != "" && s.Busy():
		view.State, view.Wait = drover.SessionWaiting, s.reachWait()
		if s.Work.Phase == "" {
			view.Queued--
		}
	case s.HoldsSlot() && s.Work.firstPending() == nil, s.Work.Phase == Committing:
		view.State = drover.SessionRunning
	case s.Closed:
		view.State = drover.SessionClosed
	case s.Attached:
		view.State, view.Wait = drover.SessionPaused, s.attachedWait()
	case s.Halted():
		view.State, view.Wait = drover.SessionHalted, s.pauseWait()
	case s.Paused():
		view.State, view.Wait = drover.SessionPaused, s.pauseWait()
	case s.Work.Phase != "":
		view.State, view.Wait = drover.SessionWaiting, s.workWait(world)
	case len(s.Queue) > 0:
		view.State, view.Wait = drover.SessionWaiting, s.queueWait(s.Front(), world)
		view.Queued--
	default:
		view.State = drover.SessionIdle
	}
	return view
}

// lacksHost reports whether the lack of a host is the first thing that keeps open work from running.
func (s State) lacksHost(world World) bool {
	if world.HostWait == nil || !s.Busy() || s.Paused() {
		return false
	}
	return s.Host != "" || !world.Holds.On(s.NextModel()).Placed() && !s.Front().Awaits
}

func (s State) queueWait(message *Message, world World) *drover.Wait {
	if s.Attached {
		return s.attachedWait()
	}
	if s.Paused() {
		return s.pauseWait()
	}
	if message.Awaits {
		return message.afterWait()
	}
	if front := s.Front(); front != nil && front.ID != message.ID {
		wait := &drover.Wait{
			Cause: drover.WaitSessionBusy, Label: fmt.Sprintf("behind %s", front.ID), Behind: front.ID,
			Remedy: fmt.Sprintf("drover cancel %s", front.ID),
		}
		if s.Work.Phase == Committing {
			// A cancel ends no commit, and would reach a retry that has taken the message's place.
			wait.Label, wait.Remedy = fmt.Sprintf("until the work of %s is saved", front.ID), ""
		}
		return wait
	}
	return s.slotWait(world)
}

func (s State) slotWait(world World) *drover.Wait {
	if world.Holds.On(s.NextModel()).Placed() {
		return s.holdWait(world)
	}
	if world.ShuttingDown {
		return &drover.Wait{Cause: drover.WaitNoFreeSlot, Label: "the daemon is about to restart or stop"}
	}
	return &drover.Wait{Cause: drover.WaitNoFreeSlot, Label: "no free slot (max_parallel)"}
}

func (s State) pauseWait() *drover.Wait {
	if s.Pause.SwitchedTo != "" {
		return s.switchWait()
	}
	wait := &drover.Wait{
		Cause: drover.WaitSessionPaused, Behind: s.Pause.By,
		Label:  fmt.Sprintf("paused since %s ended %s", s.Pause.By, s.Pause.Outcome),
		Remedy: cmp.Or(s.Pause.Halt.Command, "drover resume "+s.Name),
	}
	if s.Halted() {
		wait.Cause, wait.Label = drover.WaitSessionHalted, fmt.Sprintf("halted in %s: %s", s.Pause.By, s.Pause.Halt.StopReason.Caption())
		wait.RaisesBudget = s.Pause.Halt.Command != "" && s.Pause.Halt.Breach.HasFlag()
	}
	return wait
}

func (s State) holdWait(world World) *drover.Wait {
	hold := world.Holds.On(s.NextModel())
	wait := &drover.Wait{
		Cause: drover.WaitAccountHeld, Label: fmt.Sprintf("account %s held: %s", world.Account, hold.Label),
	}
	if !hold.Blocks(world.Now) {
		wait.Label = fmt.Sprintf("another turn tries account %s first", world.Account)
		return wait
	}
	if hold.NeedsPerson() {
		// Only this form also brings a corrected key from the person's shell.
		wait.Remedy = "drover resume " + s.Name
	} else {
		wait.Remedy, wait.Until = "drover resume --account "+world.Account, new(hold.Until)
	}
	return wait
}

// workWait says why the work's next turn, or the rest of this turn, is waiting.
func (s State) workWait(world World) *drover.Wait {
	if ask := s.Work.firstPending(); ask != nil {
		return ask.wait()
	}
	hold := world.Holds.On(s.NextModel())
	switch {
	case s.Work.Phase == Verifying:
		return &drover.Wait{Cause: drover.WaitCheck, Label: "checking: " + text.Line(s.Work.head().Verify, callLength)}
	case s.Work.Yielded:
		return s.slotWait(world)
	case s.Attached:
		return s.attachedWait()
	case s.Paused():
		return s.pauseWait()
	case s.AwaitsSubtasks():
		return subtasksWait()
	case hold.NeedsPerson():
		return s.holdWait(world)
	}
	wait := &drover.Wait{
		Cause: drover.WaitContinue, Label: s.Work.Wait.Label, Until: new(s.Work.Wait.Until),
		Remedy: "drover resume " + s.Name,
	}
	if hold.Until.After(*wait.Until) {
		wait.Label, wait.Until = hold.Label, new(hold.Until)
	}
	if !s.Work.Wait.Free {
		// A person's message resets the count to 0, but the coming continue still shows as the first.
		wait.Count, wait.Limit = max(s.Continues, 1), world.Policy.Limit
	}
	return wait
}
