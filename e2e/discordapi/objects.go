package discordapi

import "time"

// An object is JSON as Discord sends it. It is spelled out here, and shares no
// type with the client, so that a wrong name there cannot pass unnoticed.
type object = map[string]any

// The values of Discord's type fields.
const (
	channelText   = 0
	channelThread = 11

	messageDefault = 0
	messageReply   = 19

	componentRow    = 1
	componentButton = 2

	interactionComponent = 3
	callbackMessage      = 4
	callbackDeferred     = 6

	flagEphemeral = 1 << 6
)

type button struct {
	Type     int    `json:"type"`
	Style    int    `json:"style"`
	Label    string `json:"label"`
	CustomID string `json:"custom_id"`
}

type row struct {
	Type       int      `json:"type"`
	Components []button `json:"components"`
}

func (u User) object() object {
	o := object{"id": u, "username": "user" + u[len(u)-1:], "discriminator": "0", "global_name": nil, "avatar": nil}
	if u == Bot || u == OtherBot {
		o["bot"] = true
	}
	return o
}

func (c *Channel) object() object {
	const category = "900000000000000012"
	o := object{"id": c.ID, "type": channelText, "guild_id": guildID, "name": c.name, "parent_id": category, "last_message_id": nil}
	if c.parent != nil {
		o["type"], o["parent_id"] = channelThread, c.parent.ID
		o["thread_metadata"] = object{"archived": false, "locked": false, "auto_archive_duration": 1440, "archive_timestamp": time.Now()}
	}
	if n := len(c.messages); n > 0 {
		o["last_message_id"] = c.messages[n-1].ID
	}
	return o
}

func (m *Message) object() object {
	attachments, components := []object{}, []row{}
	for _, file := range m.files {
		address := m.channel.server.http.URL + "/attachments/" + m.ID + "/" + file.Name
		attachments = append(attachments, object{"id": m.ID, "filename": file.Name, "size": len(file.Data), "url": address, "proxy_url": address})
	}
	if len(m.buttons) > 0 {
		components = append(components, row{componentRow, m.buttons})
	}
	o := object{
		"id": m.ID, "channel_id": m.channel.ID, "guild_id": guildID, "type": messageDefault, "author": m.Author.object(),
		"content": m.Text, "timestamp": time.Now(), "edited_timestamp": nil, "tts": false, "pinned": false,
		"mention_everyone": false, "mentions": []object{}, "mention_roles": []string{}, "embeds": []object{},
		"attachments": attachments, "components": components,
	}
	if to := m.RepliesTo; to != nil {
		o["type"], o["referenced_message"] = messageReply, to.object()
		o["message_reference"] = object{"type": 0, "message_id": to.ID, "channel_id": to.channel.ID, "guild_id": guildID}
	}
	return o
}

func (m *Message) interaction(id string, presser User, b button) object {
	return object{
		"id": id, "application_id": Bot, "type": interactionComponent, "token": "token-" + id, "version": 1,
		"guild_id": guildID, "channel_id": m.channel.ID, "message": m.object(),
		"member": object{"user": presser.object(), "roles": []string{}, "permissions": "0"},
		"data":   object{"custom_id": b.CustomID, "component_type": componentButton},
	}
}
