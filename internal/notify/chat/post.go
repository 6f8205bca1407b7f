package chat

import (
	"fmt"
	"time"

	"github.com/drover-sh/drover"
)

// A Place is a channel, or a thread with the channel that it is in.
type Place struct {
	ID     ID `json:"id"`
	Parent ID `json:"parent,omitempty"`
}

// Channel is the one that the config would name.
func (p Place) Channel() ID {
	if p.Parent != 0 {
		return p.Parent
	}
	return p.ID
}

// A Post is one thing that drover owes a place. Those of one place go in order.
// Its JSON is a storage format.
type Post struct {
	Kind  PostKind `json:"kind"`
	Place Place    `json:"place"`
	Text  string   `json:"text,omitempty"`
	// About is the message that it replies or reacts to.
	About ID `json:"about,omitempty"`
	// Approval is the one whose buttons it adds or removes.
	Approval drover.ApprovalID `json:"approval,omitempty"`
	Question bool              `json:"question,omitempty"`
	// Nonce lets Discord tell a second try from a second post.
	Nonce  string    `json:"nonce"`
	OwedAt time.Time `json:"owedAt"`
}

// PostKind is what a [Post] does.
type PostKind string

const (
	// PostSay writes Text.
	PostSay PostKind = "say"
	// PostReact adds the emoji in Text.
	PostReact PostKind = "react"
	// PostType shows the bot as typing.
	PostType PostKind = "type"
	// PostOpen starts the place, a thread, and names it Text.
	PostOpen PostKind = "open"
	// PostRetire takes the buttons off an approval that has ended.
	PostRetire PostKind = "retire"
)

// The reactions to a message that was admitted.
const (
	ReactionRunning = "👀"
	ReactionQueued  = "⏳"
)

// maxParts keeps one answer from flooding a channel.
const maxParts = 20

// Say returns the posts that write a text of any length. The first replies to
// about, unless that is 0. whole is the command that shows all of a text that is cut.
func Say(place Place, about ID, text, whole string) []Post {
	parts, rest := Split(text, maxParts)
	if rest != "" {
		parts = append(parts, fmt.Sprintf("**This is cut** after %d messages. `%s` shows all of it.", maxParts, whole))
	}
	if about == place.ID {
		about = 0 // It started the thread, and so is not in it.
	}
	var posts []Post
	for _, part := range parts {
		posts = append(posts, Post{Kind: PostSay, Place: place, About: about, Text: part})
		about = 0
	}
	return posts
}

// Admitted returns the posts that tell a message's author of its disposition. One
// that was turned away gets none, since its outcome says it all.
func Admitted(place Place, disposition drover.Disposition, m drover.Message) []Post {
	source := Source(m.ID)
	reaction := Post{Kind: PostReact, Place: place, About: source, Text: ReactionQueued}
	if source == place.ID {
		reaction.Place = Place{ID: place.Parent}
	}
	var posts []Post
	switch disposition {
	case drover.DispositionRun:
		reaction.Text = ReactionRunning
		posts = []Post{reaction, {Kind: PostType, Place: place}}
	case drover.DispositionQueued:
		posts = []Post{reaction}
		if m.Wait != nil && m.Wait.Cause != drover.WaitSessionBusy && m.Wait.Cause != drover.WaitApproval {
			posts = append(posts, Say(place, source, Waiting(*m.Wait, ""), "")...)
		}
	default:
	}
	return append(posts, Say(place, source, Plain(m.Warning), "")...)
}
