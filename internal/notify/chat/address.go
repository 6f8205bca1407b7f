package chat

import (
	"strings"

	"github.com/drover-sh/drover"
)

// A Message is what someone wrote.
type Message struct {
	Author ID
	// Automatic is set for a bot's message and a webhook's.
	Automatic bool
	// Notice is set if Discord wrote it in the author's name, as for a pin.
	Notice bool
	// RepliesTo is the author of the message that it replies to, if any.
	RepliesTo ID
	Text      string
}

// A Bot is who drover is in chat.
type Bot struct {
	User ID
	// Roles are those that Discord made for the bot. They have its name, so
	// people pick them by mistake when they mention it.
	Roles []ID
}

// Listening is how much of what is written in a place is meant for the bot.
type Listening int

const (
	// Deaf is for a place that the config does not name.
	Deaf Listening = iota
	// WhenCalled takes mentions, replies to the bot and commands.
	WhenCalled
	// Always also takes whatever is not said to someone else.
	Always
)

// Address returns a message's text without the bot's name, or else the reason
// to ignore it.
func (b Bot) Address(m Message, listening Listening) (text string, notForUs drover.AdmissionReason) {
	switch {
	case m.Author == b.User:
		return "", drover.AdmissionOwnMessage
	case m.Automatic:
		return "", drover.AdmissionBotMessage
	case m.Notice || listening == Deaf:
		return "", drover.AdmissionNotAddressed
	}
	text = b.withoutName(m.Text)
	mentioned := text != m.Text
	text = strings.TrimSpace(text)
	forAnother := m.RepliesTo != 0 && m.RepliesTo != m.Author || strings.HasPrefix(text, "<@")
	if mentioned || m.RepliesTo == b.User || isCommand(text) || listening == Always && !forAnother {
		return text, ""
	}
	return "", drover.AdmissionNotAddressed
}

func (b Bot) withoutName(text string) string {
	names := []string{"<@" + b.User.String() + ">", "", "<@!" + b.User.String() + ">", ""}
	for _, role := range b.Roles {
		names = append(names, "<@&"+role.String()+">", "")
	}
	return strings.NewReplacer(names...).Replace(text)
}
