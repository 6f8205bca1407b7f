package web

import (
	"strings"
	"unicode/utf8"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
	"github.com/drover-sh/drover/internal/report/words"
)

// A badge is a state in a word or two.
type badge struct {
	Text string
	Tone words.Tone
}

func newBadge(text string, tone words.Tone) badge {
	return badge{strings.ReplaceAll(text, "_", " "), tone}
}

func standing(m drover.Message) badge {
	if m.Outcome == drover.OutcomeRejected && m.Rejection != nil && m.Rejection.Kind == drover.RejectedCancelled {
		return badge{"cancelled", words.Quiet}
	}
	return newBadge(words.Standing(m))
}

func sessionStanding(s drover.Session) badge {
	if s.State == drover.SessionIdle && s.Current != nil {
		return standing(*s.Current)
	}
	return newBadge(words.SessionStanding(s))
}

// who names a sender. Whoever can see the page is the daemon's owner.
func who(actor drover.Actor) string {
	switch actor {
	case "", drover.ActorOwner:
		return "you"
	case pageActor:
		return "you, on the page"
	}
	return string(actor)
}

func taskStanding(task drover.Task) badge { return newBadge(words.TaskStanding(task)) }

func reviewStanding(r drover.Review) badge { return newBadge(render.Standing(r)) }

// overflow gives the size of a request whose end may be out of sight. A phone shows no scroll bar.
func overflow(asked string) string {
	const mostLines, mostCharacters = 5, 200
	lines, characters := strings.Count(strings.TrimRight(asked, "\n"), "\n")+1, utf8.RuneCountInString(asked)
	switch {
	case lines > mostLines:
		return words.Count(lines, "line")
	case characters > mostCharacters:
		return words.Count(characters, "character")
	}
	return ""
}

// delivery says what is proved of a message's way to its agent.
func delivery(m drover.Message) string {
	switch {
	case m.DispatchState == drover.DispatchAccepted:
		return "delivered"
	case m.DispatchState == drover.DispatchUnknown:
		return "delivery unknown"
	case m.DispatchState == drover.DispatchPending && m.Open():
		return "stored, not delivered yet"
	}
	return "not delivered"
}
