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

func standing(m drover.Message) badge { return newBadge(words.Standing(m)) }

func sessionStanding(s drover.Session) badge { return newBadge(words.SessionStanding(s)) }

func taskStanding(task drover.Task) badge { return newBadge(words.TaskStanding(task)) }

func reviewStanding(r drover.Review) badge { return newBadge(render.Standing(r)) }

func needBadge(need drover.Need) badge {
	kind, _ := words.Need(need)
	return badge{kind, words.NeedTone(need)}
}

// resumeLabel does not promise to resume work that needs its budget raised, which the page cannot do.
func resumeLabel(need drover.Need) string {
	if need.Kind == drover.NeedHalted && need.Command != "drover resume "+need.Session {
		return "Give it up"
	}
	return "Resume"
}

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
