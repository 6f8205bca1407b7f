package web

import (
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report"
	"github.com/drover-sh/drover/internal/words"
)

// A badge is a state in a word or two.
type badge struct {
	Text string
	Tone words.Tone
}

func standing(m drover.Message) badge {
	text, tone := words.Standing(m)
	return badge{strings.ReplaceAll(text, "_", " "), tone}
}

func sessionStanding(s drover.Session) badge {
	text, tone := words.SessionStanding(s)
	return badge{strings.ReplaceAll(text, "_", " "), tone}
}

func reviewStanding(r drover.Review) badge {
	text, tone := report.Standing(r)
	return badge{text, tone}
}

func needBadge(need drover.Need) badge {
	kind, _ := words.Need(need)
	return badge{kind, words.NeedTone(need)}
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
