package session

import (
	"cmp"
	"fmt"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
)

// NextModel returns the model of the work that is first in line, by the name that holds use for it.
func (s State) NextModel() string { return s.modelOf(s.Front()) }

func (s State) modelOf(message *Message) string {
	if message != nil && message.Model != "" {
		return string(message.Model)
	}
	return cmp.Or(s.Model, s.Agent+"/default")
}

// hold returns the hold that covers the work that is first in line, if any.
func (s *step) hold() account.Hold { return s.duties.Holds.On(s.NextModel()) }

func (s *step) heldFor(model string) bool {
	hold := s.duties.Holds.On(model)
	return hold.Blocks(s.world.Now) || hold.Placed() && s.world.Probing
}

// holdAccount places a hold on the account, or on one of its models, after the work has failed.
func (s *step) holdAccount(hold account.Hold, oneModel bool) {
	before := s.hold()
	s.placeHold(hold, oneModel)
	if !hold.NeedsPerson() {
		return
	}
	// Only a new process reads a new login or key.
	s.endAgent()
	if !before.NeedsPerson() {
		s.record(drover.Event{Type: drover.EventHeld, Text: fmt.Sprintf(
			"Account %s is held (%s) until your next message or `drover resume --account %[1]s`.", s.world.Account, s.hold().Label)})
	}
}

func (s *step) placeHold(hold account.Hold, oneModel bool) {
	var model string
	if oneModel {
		model = s.NextModel()
	}
	s.duties.Holds = s.duties.Holds.With(model, hold)
}

// tryNow cuts short the holds that cover a model.
func (s *step) tryNow(model string) {
	s.duties.Holds = s.duties.Holds.ChangeOn(model, func(hold account.Hold) account.Hold { return hold.TryNow(s.world.Now) })
}

func (s *step) liftHold() {
	s.duties.Holds = s.duties.Holds.ChangeOn(s.NextModel(), func(account.Hold) account.Hold { return account.Hold{} })
}
