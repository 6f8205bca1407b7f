package chat

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/drover-sh/drover"
)

// A Verb is what a [Command] does.
type Verb string

// The verbs. Prompt is that of any text that is no command.
const (
	Prompt  Verb = ""
	Help    Verb = "help"
	Status  Verb = "status"
	Stop    Verb = "stop"
	Resume  Verb = "resume"
	Approve Verb = "approve"
	Deny    Verb = "deny"
	Answer  Verb = "answer"
)

// HelpText is the answer to [Help].
const HelpText = "Mention me with a task, and I open a thread for it. Each thread is one session: write there to go on.\n" +
	"`!status [SESSION]` what is running or waiting\n" +
	"`!stop [SESSION]` end the turn and empty the queue\n" +
	"`!resume [SESSION]` lift a pause, or try now what waits\n" +
	"`!approve [ID]`, `!deny [ID] [REASON]` decide on a tool call\n" +
	"`!answer [ID] TEXT` answer a question, as a reply to it does"

// A Command is a message that is meant for the bot.
type Command struct {
	Verb Verb
	Rest string
}

// Parse reads the text that [Bot.Address] returns.
func Parse(text string) Command {
	word, rest := cutWord(text)
	name, marked := strings.CutPrefix(strings.ToLower(word), "!")
	switch verb := Verb(name); {
	case isCommand(text):
		return Command{Verb: verb, Rest: rest}
	case rest != "":
	case verb == Stop || verb == Status || verb == Help:
		// As a prompt, "stop" would wait for the very turn that it is meant to end.
		return Command{Verb: verb}
	case marked && name != "" && strings.TrimFunc(name, unicode.IsLetter) == "":
		return Command{Verb: Help} // It is a misspelt command.
	}
	return Command{Rest: text}
}

func isCommand(text string) bool {
	word, _ := cutWord(text)
	name, marked := strings.CutPrefix(strings.ToLower(word), "!")
	return marked && slices.Contains([]Verb{Help, Status, Stop, Resume, Approve, Deny, Answer}, Verb(name))
}

func cutWord(s string) (word, rest string) {
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

// An Ask is an approval as it was shown in one place.
type Ask struct {
	drover.Approval
	// Post is the message that has its buttons.
	Post ID
}

// A Ruling is a person's answer to an approval.
type Ruling struct {
	Approval drover.Approval
	Approve  bool
	Note     string
}

// minPrefix keeps the first word of a note from passing for an id.
const minPrefix = 6

// Rule works out which approval a command answers. shown are those that its
// author could see as they wrote, and repliesTo is the message they replied to.
func (c Command) Rule(shown []Ask, repliesTo ID) (Ruling, error) {
	ref, note := cutWord(c.Rest)
	meant := pick(shown, func(a Ask) bool {
		return len(ref) >= minPrefix && strings.HasPrefix(string(a.ID), strings.ToLower(ref))
	})
	if len(meant) == 0 {
		// A mistyped id must not approve whatever else happens to wait.
		if c.Verb == Approve && ref != "" {
			return Ruling{}, errors.New("no approval here has that id; copy it from the request, or press its button")
		}
		note = c.Rest
		meant = pick(shown, func(a Ask) bool { return a.Post == repliesTo })
	}
	if len(meant) == 0 {
		meant = pick(shown, func(a Ask) bool { return a.State == drover.ApprovalPending })
	}
	switch {
	case len(meant) == 0:
		return Ruling{}, errors.New("nothing here waits for an answer")
	case len(meant) > 1:
		return Ruling{}, errors.New("several approvals wait here; give the id of one, or reply to it")
	case c.Verb == Answer && !meant[0].Question:
		return Ruling{}, errors.New("that is a tool call, not a question; use `!approve` or `!deny`")
	case c.Verb != Deny && meant[0].Question && note == "":
		return Ruling{}, errors.New("that is a question; reply to it with the answer")
	}
	return Ruling{Approval: meant[0].Approval, Approve: c.Verb != Deny, Note: note}, nil
}

// Answers reports whether plain text is an answer and no prompt: it replies to a
// request that waits, or it follows a question in its session's own thread, where
// a prompt would only queue up behind that question.
func Answers(shown []Ask, repliesTo ID, inThread bool) bool {
	return slices.ContainsFunc(shown, func(a Ask) bool {
		return a.State == drover.ApprovalPending && (a.Post == repliesTo || inThread && a.Question)
	})
}

func pick(asks []Ask, wanted func(Ask) bool) []Ask {
	return slices.DeleteFunc(slices.Clone(asks), func(a Ask) bool { return !wanted(a) })
}
