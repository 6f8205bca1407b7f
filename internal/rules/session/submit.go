package session

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/budget"
)

func (in Submit) apply(s *step) {
	message := s.edit(&Message{
		Message: in.Message, Root: in.Message.ID, Token: in.Token, TakesUp: in.TakesUp, Inherits: in.Inherits, Terms: in.Terms, Merge: in.Merge, Gist: in.Gist, Bound: in.Bound,
	})
	before := in.After.of(message)
	after := decisive(before)
	message.CreatedAt, message.Sender = s.world.Now, s.world.Actor
	message.Policy = cmp.Or(message.Policy, s.Policy, s.world.Guards.DefaultPolicy)
	message.Budget = budget.Merge(s.world.Guards.MessageBudget, message.Budget)
	content := drover.Event{Text: in.Excerpt, Digest: in.Digest, Actor: message.Sender}

	facts, joined := s.facts(message), s.world
	joined.Totals = s.TotalsFor(in, s.world.Totals)
	facts.IfBusy, facts.Fault, facts.TokenEnded, facts.RateLimited = in.IfBusy, in.Fault, in.Revoked, in.RateLimited
	facts.Breach = s.Ledger(joined.granting(message), message.Budget, in.SessionBudget).Exhausted()
	facts.OpenMessages = len(s.Queue) + min(len(s.Work.Lineage), 1)
	facts.SessionBusy, facts.After = s.Busy(), after
	if message.SentWith().Resume && message.Origin == drover.OriginPerson && s.Halted() {
		// A halted session has no work to interrupt, so this only lifts the halt and goes first.
		in.IfBusy, facts.IfBusy, facts.SessionHalted = drover.IfBusyInterrupt, drover.IfBusyInterrupt, false
	}
	// A message that is turned away must leave the session as it found it.
	if decision := admission.Decide(facts); !decision.Disposition.Admitted() {
		if message.Unapplied = true; after != nil {
			message.After = after.ID
		}
		s.admit(message, decision, content)
		return
	}

	s.Budget = budget.Merge(s.Budget, in.SessionBudget)
	s.world.Totals, s.Shares = joined.Totals, joined.Totals.Shares()
	if in.Opens {
		s.Delegation.Limit = message.SentWith().Delegate
	}
	if in.SetsPolicy {
		s.Policy = cmp.Or(in.Message.Policy, s.Policy)
	}
	if in.Push && s.Worktree != nil {
		s.Worktree = new(*s.Worktree)
		s.Worktree.Push = true
	}
	s.makeWayFor(message, in.IfBusy)
	if !s.Busy() || in.IfBusy != drover.IfBusyQueue || message.Origin == drover.OriginRetry {
		s.Branch = in.Branch
	}
	first := in.IfBusy == drover.IfBusyInterrupt || message.Origin == drover.OriginRetry || message.Origin == drover.OriginContinue
	first = first && (after == nil || !after.Open())
	facts = s.facts(message)
	facts.SessionBusy, facts.After = s.Work.Phase != "" || len(s.Queue) > 0 && !first, after
	decision := admission.Decide(facts)
	s.enqueue(message, first)
	if after != nil {
		s.follow(message, before)
	}
	s.admit(message, decision, content)
	if decision.Disposition == drover.DispositionRun {
		s.beginWork()
	}
}

// facts returns what admission must know to let a message begin a turn now.
func (s *step) facts(message *Message) admission.Facts {
	facts := s.standing()
	facts.Session, facts.AccountHeld, facts.SlotFree = s.resumable(), s.heldFor(s.modelOf(message)), s.world.SlotFree && !s.world.ShuttingDown
	return facts
}

// admit records a decision. event has what is known of the content and its sender.
func (s *step) admit(message *Message, decision admission.Decision, event drover.Event) {
	message = s.edit(message)
	decision.Stamp(&message.Message, s.world.Now)
	event.Type, event.Origin, event.Rule = drover.EventAdmission, message.Origin, decision.Rule
	event.Disposition, event.AdmissionReason = decision.Disposition, decision.Reason
	s.recordAbout(message, event)
	if !decision.Disposition.Admitted() {
		s.recordOutcome(message, decision.Rule)
	}
}

// makeWayFor applies the effects of a new message on the work ahead of it. It can lift a pause, cut a wait
// short or interrupt a turn.
func (s *step) makeWayFor(message *Message, ifBusy drover.IfBusy) {
	s.Continues = 0
	if model := s.modelOf(message); s.duties.Holds.On(model).NeedsPerson() {
		s.tryNow(model)
	}
	followsUp := ifBusy == drover.IfBusyFollowUp || ifBusy == drover.IfBusyInterrupt
	if followsUp || message.Origin == drover.OriginRetry {
		s.liftPause()
	}
	switch {
	case ifBusy == drover.IfBusyFollowUp && s.Work.Phase == Waiting:
		// The person is here, so the work before theirs tries now. A hold still keeps it waiting.
		s.Work.Wait.Until = s.world.Now
	case ifBusy == drover.IfBusyInterrupt && s.Work.Phase == Waiting:
		message.Supersedes = s.Work.head().ID
		s.finish(Result{
			Outcome: drover.OutcomeSuperseded, StopReason: drover.StopOther, Failure: s.Work.head().Failure,
			Detail: fmt.Sprintf("Message %s took the place of its waiting continue.", message.ID),
		})
	case ifBusy == drover.IfBusyInterrupt:
		s.endWork(Cut{Kind: CutInterrupted, Detail: fmt.Sprintf("Message %s interrupted it.", message.ID)})
	}
}

func (s *step) enqueue(message *Message, first bool) {
	switch {
	case len(s.Queue) == 0:
		s.Queue = []*Message{message}
	case first:
		message.Position = s.Queue[0].Position - 1
		s.Queue = slices.Concat([]*Message{message}, s.Queue)
	default:
		message.Position = s.Queue[len(s.Queue)-1].Position + 1
		s.Queue = append(slices.Clip(s.Queue), message)
	}
}

func (s *step) dequeue(message *Message) {
	s.Queue = slices.DeleteFunc(slices.Clone(s.Queue), func(other *Message) bool { return other.ID == message.ID })
}

// apply admits waiting work again when its turn comes, since budgets, tokens and holds may have changed.
func (Offer) apply(s *step) {
	seen := s.Sight.Seen
	s.Sight.Seen = nil
	claim, wanted := s.Claim()
	if !wanted || claim.Due.After(s.world.Now) {
		return
	}
	if s.Work.Yielded {
		s.regainSlot()
		return
	}
	if admission.Decide(s.facts(s.Front())).Disposition != drover.DispositionRun || !s.folderSuits(seen) {
		return
	}
	if s.Work.Phase == Waiting {
		s.beginContinue()
		return
	}
	for len(s.Queue) > 0 && !s.Queue[0].Awaits {
		message, facts := s.Queue[0], s.facts(s.Queue[0])
		facts.TokenEnded = message.Token.ID != "" && message.Token.ExpiresAt.Before(s.world.Now)
		facts.Breach = s.Ledger(s.world.granting(message), message.Budget, drover.Budget{}).Exhausted()
		decision := admission.Decide(facts)
		if decision.Disposition.Admitted() {
			// A message that was just turned away may have asked for another model, so this one may still
			// be held.
			if !facts.AccountHeld {
				s.beginWork()
			}
			return
		}
		s.turnAway(message, decision)
	}
}

// turnAway ends a queued message that admission would no longer let in.
func (s *step) turnAway(message *Message, decision admission.Decision) {
	s.dequeue(message)
	s.admit(message, decision, drover.Event{Text: message.Title, Actor: message.Sender})
}

func (s *step) beginWork() {
	message := s.Queue[0]
	s.Queue, s.LeftOff, s.Sandbox = s.Queue[1:], Pause{}, message.SentWith().Sandbox
	s.Work = Work{Root: message.ID, Lineage: []*Message{message}}
	if progress := message.TakesUp; progress != nil {
		s.Work.Spent, s.Work.PromptKnown = progress.Spent, progress.PromptKnown
	}
	s.Continues, s.world = 0, s.world.granting(message)
	if message.Origin != drover.OriginRetry && message.TakesUp == nil {
		s.Plan = ""
	}
	s.beginTurn()
}

func (s *step) beginTurn() {
	s.Work.Phase, s.Work.Cut = Starting, Cut{}
	s.Work.Account, s.Work.Probe = s.world.Account, s.hold().Placed()
}

// derive makes an automatic continue or retry of the work. Its caller has the
// slot, so it runs ahead of the queue.
func (s *step) derive(origin drover.Origin) *Message {
	head := s.Work.head()
	message := s.edit(&Message{
		Message: drover.Message{
			ID: s.world.NewID(), Session: s.Name, Origin: origin, Agent: s.Agent, Dir: s.Dir,
			Model: head.Model, Policy: head.Policy, Budget: head.Budget, Review: s.Role.Review,
			Title: head.Title, CreatedAt: s.world.Now,
		},
		Root:     s.Work.Root,
		Position: head.Position + 1,
	})
	s.admit(message, admission.Decision{Disposition: drover.DispositionRun}, drover.Event{})
	return message
}
