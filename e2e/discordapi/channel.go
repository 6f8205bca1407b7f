package discordapi

import (
	"fmt"
	"slices"
	"strings"
)

// A Channel is a text channel or a thread.
type Channel struct {
	ID string

	server   *Server
	name     string
	parent   *Channel
	messages []*Message
	typing   int
}

// A Message is a person's or the bot's.
type Message struct {
	ID     string
	Author User
	Text   string
	// RepliesTo is nil unless it is a reply.
	RepliesTo *Message

	channel   *Channel
	files     []File
	buttons   []button
	reactions []string
}

// A File is attached to a message. Without Data its download fails.
type File struct {
	Name string
	Data []byte
}

func (s *Server) addChannel(id, name string, parent *Channel) *Channel {
	c := &Channel{ID: id, server: s, name: name, parent: parent}
	s.channels[id] = c
	return c
}

// Say writes a message as a user.
func (c *Channel) Say(author User, text string, files ...File) *Message {
	m := &Message{Author: author, Text: text, files: files}
	c.server.update(func() { c.add(m) })
	return m
}

func (c *Channel) add(m *Message) {
	m.ID, m.channel = c.server.newID(), c
	for _, file := range m.files {
		c.server.files[m.ID+"/"+file.Name] = file.Data
	}
	c.messages = append(c.messages, m)
	c.server.broadcast("MESSAGE_CREATE", m.object())
}

// Await waits for a message of the bot's that has some text, and returns the first.
func (c *Channel) Await(text string) (found *Message) {
	c.server.t.Helper()
	c.server.await(fmt.Sprintf("%q in #%s", text, c.name), func() bool {
		i := slices.IndexFunc(c.messages, func(m *Message) bool { return m.Author == Bot && strings.Contains(m.Text, text) })
		if i >= 0 {
			found = c.messages[i]
		}
		return i >= 0
	})
	return found
}

// Posts returns the texts of the bot's messages so far.
func (c *Channel) Posts() (texts []string) {
	c.server.update(func() {
		for _, m := range c.messages {
			if m.Author == Bot {
				texts = append(texts, m.Text)
			}
		}
	})
	return texts
}

// Typed counts how often the bot has shown as typing.
func (c *Channel) Typed() (times int) {
	c.server.update(func() { times = c.typing })
	return times
}

// Delete removes the channel.
func (c *Channel) Delete() { c.server.update(func() { delete(c.server.channels, c.ID) }) }

// Reply writes a reply as a user.
func (m *Message) Reply(author User, text string) *Message {
	reply := &Message{Author: author, Text: text, RepliesTo: m}
	m.channel.server.update(func() { m.channel.add(reply) })
	return reply
}

// AwaitReply waits for the bot's reply to the message.
func (m *Message) AwaitReply() (reply *Message) {
	m.channel.server.t.Helper()
	m.channel.server.await(fmt.Sprintf("a reply to %q", m.Text), func() bool {
		for _, reply = range m.channel.messages {
			if reply.Author == Bot && reply.RepliesTo == m {
				return true
			}
		}
		return false
	})
	return reply
}

// Thread waits until the message has started a thread.
func (m *Message) Thread() (thread *Channel) {
	s := m.channel.server
	s.t.Helper()
	s.await(fmt.Sprintf("a thread on %q", m.Text), func() bool {
		thread = s.channels[m.ID]
		return thread != nil
	})
	return thread
}

// StartThread starts one as a person would.
func (m *Message) StartThread(name string) (thread *Channel) {
	s := m.channel.server
	s.update(func() { thread = s.addChannel(m.ID, name, m.channel) })
	return thread
}

// AwaitReaction waits until the bot has put an emoji on the message.
func (m *Message) AwaitReaction(emoji string) {
	m.channel.server.t.Helper()
	m.channel.server.await(fmt.Sprintf("%s on %q", emoji, m.Text), func() bool { return slices.Contains(m.reactions, emoji) })
}

// AwaitNoButtons waits until the message has none left.
func (m *Message) AwaitNoButtons() {
	m.channel.server.t.Helper()
	m.channel.server.await(fmt.Sprintf("the buttons of %q to go", m.Text), func() bool { return len(m.buttons) == 0 })
}

// Replay has the gateway deliver the message once more.
func (m *Message) Replay() {
	m.channel.server.update(func() { m.channel.server.broadcast("MESSAGE_CREATE", m.object()) })
}

type press struct {
	answered bool
	aside    string
}

// Press presses the button with a label, once the bot is connected. It returns
// what the bot then showed to that user alone, which is nothing if all went well.
func (m *Message) Press(presser User, label string) string {
	s, p := m.channel.server, &press{}
	s.t.Helper()
	found := false
	s.await("the bot's connection", func() bool {
		i := slices.IndexFunc(m.buttons, func(b button) bool { return b.Label == label })
		if found = i >= 0; found && s.live != nil {
			id := s.newID()
			s.presses[id+"/token-"+id] = p
			s.broadcast("INTERACTION_CREATE", m.interaction(id, presser, m.buttons[i]))
		}
		return s.live != nil
	})
	if !found {
		s.t.Fatalf("discordapi: %q has no button %q", m.Text, label)
	}
	s.await("the answer to a button", func() bool { return p.answered })
	return p.aside
}
