package discord

import (
	"github.com/bwmarrin/discordgo"

	"github.com/drover-sh/drover/internal/notify/chat"
)

// These are the parts of Discord's objects that the bridge uses. discordgo's own
// lack nonces and roles' tags, and refuse a whole page of history for one
// message with a newer kind of component.

type user struct {
	ID  chat.ID `json:"id"`
	Bot bool    `json:"bot"`
}

type message struct {
	ID          chat.ID               `json:"id"`
	Channel     chat.ID               `json:"channel_id"`
	Type        discordgo.MessageType `json:"type"`
	Author      user                  `json:"author"`
	Webhook     chat.ID               `json:"webhook_id"`
	Content     string                `json:"content"`
	Attachments []attachment          `json:"attachments"`
	RepliesTo   struct {
		ID     chat.ID `json:"id"`
		Author user    `json:"author"`
	} `json:"referenced_message"`
}

func (m message) written() chat.Message {
	return chat.Message{
		Author: m.Author.ID, Automatic: m.Author.Bot || m.Webhook != 0, RepliesTo: m.RepliesTo.Author.ID, Text: m.Content,
		Notice: m.Type != discordgo.MessageTypeDefault && m.Type != discordgo.MessageTypeReply,
	}
}

type attachment struct {
	Name string `json:"filename"`
	URL  string `json:"url"`
}

type channel struct {
	ID          chat.ID               `json:"id"`
	Type        discordgo.ChannelType `json:"type"`
	Guild       chat.ID               `json:"guild_id"`
	Parent      chat.ID               `json:"parent_id"`
	LastMessage chat.ID               `json:"last_message_id"`
}

// place leaves out the parent of a channel, which is its category.
func (c channel) place() chat.Place {
	if (&discordgo.Channel{Type: c.Type}).IsThread() {
		return chat.Place{ID: c.ID, Parent: c.Parent}
	}
	return chat.Place{ID: c.ID}
}

type role struct {
	ID   chat.ID `json:"id"`
	Tags struct {
		Bot chat.ID `json:"bot_id"`
	} `json:"tags"`
}

type interaction struct {
	ID     chat.ID                   `json:"id"`
	Type   discordgo.InteractionType `json:"type"`
	Token  string                    `json:"token"`
	Member struct {
		User user `json:"user"`
	} `json:"member"`
	Data struct {
		Button string `json:"custom_id"`
	} `json:"data"`
}

type draft struct {
	Content      string                           `json:"content"`
	Nonce        string                           `json:"nonce,omitempty"`
	EnforceNonce bool                             `json:"enforce_nonce,omitempty"`
	Mentions     discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Reference    *discordgo.MessageReference      `json:"message_reference,omitempty"`
	Components   []discordgo.MessageComponent     `json:"components,omitempty"`
	Flags        discordgo.MessageFlags           `json:"flags"`
}

// newDraft mentions nobody. It has no previews either, for which Discord would
// fetch any address that an agent writes.
func newDraft(content string) draft {
	return draft{
		Content: content, Flags: discordgo.MessageFlagsSuppressEmbeds,
		Mentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}
}
