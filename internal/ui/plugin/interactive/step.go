package interactive

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/text"
)

// longestNap bounds how late a wait sees an `off` from elsewhere, and how far
// the machine's sleep, which stops timers, can delay a continue.
const longestNap = 30 * time.Second

const maxReason = 200

type step struct {
	State
	Duties
	world World
}

// Step returns the state after an event, and what to do about it. In the zero
// state only [Failed] changes anything.
func Step(state State, event Event, world World) (State, Duties) {
	s := step{State: state, world: world}
	if settings := world.Policy.ContinueSettings; !settings.Enabled || settings.TimesOff != s.TimesOff {
		s.reset("automatic continues were turned off")
	}
	switch event.Kind {
	case Failed:
		s.fail(event)
	case Prompted:
		if event.byPerson() {
			s.reset("you sent a prompt")
		} else {
			s.cancel("another prompt came")
		}
	case TurnChanged:
		s.follow(event.Turn)
	case Woken:
		s.wake(event.Turn)
	case Refused:
		s.fallBack(text.Line(event.Text, maxReason))
	case Left:
		s.State = State{}
	case Loaded, Asked:
	}
	return s.State, s.Duties
}

// Waiting describes the continue to come, or is nil.
func (s State) Waiting(limit int) *drover.Wait {
	if !s.waits() {
		return nil
	}
	return &drover.Wait{Cause: drover.WaitContinue, Label: s.Wait.Label, Until: &s.Wait.Until, Count: s.Continues + 1, Limit: limit}
}

// Nap is the time until the next [Woken], if one is needed.
func (s State) Nap(now time.Time) (time.Duration, bool) {
	return min(max(s.Wait.Until.Sub(now), 0), longestNap), s.waits()
}

func (s State) waits() bool { return !s.Wait.Until.IsZero() }

func (s *step) cancel(why string) {
	if s.waits() {
		s.Notice = "continue cancelled: " + why
	}
	s.Wait = Wait{}
}

func (s *step) reset(why string) {
	s.cancel(why)
	s.State = State{}
}

func (s *step) follow(turn Turn) {
	switch turn {
	case TurnRunning:
		s.cancel("another turn began")
	case TurnAnswered, TurnAborted, TurnRefused:
		s.reset("the conversation went on")
	case TurnErrored:
	}
}

func (s *step) fail(event Event) {
	policy := s.world.Policy
	if event.Subagent != "" || !policy.Enabled || event.Turn == TurnAborted || event.Turn == TurnRefused {
		return
	}
	s.Wait, s.Sending = Wait{}, ""
	reading := readFailure(event, s.world.Now)
	if isPlanLimit(event, reading) {
		s.Notice = reading.Label + " · left to Claude Code's own continue"
		return
	}
	plan := policy.Plan(reading, recovery.Stretch{Continues: s.Continues, Compacted: s.Compacted}, s.world.Now, s.world.Chance)
	switch {
	case plan.At.IsZero(): // Waiting cannot help, and Claude Code has said what does.
	case plan.GiveUp == "":
		s.TimesOff, s.ToldLimit = policy.TimesOff, false
		s.Wait, s.Announce = Wait{Label: reading.Label, Until: plan.At, Compact: plan.Compact}, true
	case !s.atLimit(reading.Label):
		s.Notice = fmt.Sprintf("%s · not continuing: it lasts until %s, which is beyond max_wait",
			reading.Label, plan.At.In(s.world.Now.Location()).Format("Mon Jan 2 15:04"))
	}
}

// atLimit reports whether the limit forbids another continue, and says so once.
func (s *step) atLimit(label string) bool {
	advice := s.world.Policy.Forbids(s.Continues+1, "") // Nothing waits while continues are off, so no message is named.
	if advice != "" && !s.ToldLimit {
		s.Notice, s.ToldLimit = label+" · "+advice, true
	}
	return advice != ""
}

func (s *step) wake(turn Turn) {
	if !s.waits() || s.world.Now.Before(s.Wait.Until) {
		return
	}
	if s.follow(turn); !s.waits() {
		return
	}
	switch {
	case s.atLimit(s.Wait.Label): // It may have been lowered during the wait.
		s.Wait = Wait{}
	case s.Wait.Compact: // The wait goes on, so that it can be cancelled meanwhile.
		s.Wait.Compact, s.Compacted, s.Compact = false, true, true
	default:
		s.Wait = Wait{}
		s.Continues++
		s.send(Plain)
	}
}

func (s *step) send(way Way) {
	s.Sending, s.Send = way, &Send{Text: recovery.ContinuePrompt, Way: way}
}

func (s *step) fallBack(reason string) {
	switch s.Sending {
	case Plain:
		s.Notice = fmt.Sprintf("a plain prompt was refused (%s), so the continue goes as a message from the plugin", reason)
		s.send(Framed)
	case Framed:
		s.Notice = fmt.Sprintf("that was refused too (%s), so send a prompt to go on", reason)
		s.Sending = ""
	}
}
