package drover

import "time"

// A Conversation is a conversation that an agent keeps in its own files.
type Conversation struct {
	// ID is the agent's own.
	ID    string `json:"id"`
	Agent string `json:"agent"`
	// Dir is where it began.
	Dir string `json:"dir"`
	// Title is the start of its first prompt, and is untrusted.
	Title     string    `json:"title"`
	UpdatedAt time.Time `json:"updatedAt"`
	// Session names the open session that uses the conversation, if any.
	Session OptionalText `json:"session" nullable:"true"`
	// Holder names the process that has it open, if any, with its pid.
	Holder OptionalText `json:"holder" nullable:"true"`
}

// A ConversationQuery narrows a search for conversations. Its fields are optional.
type ConversationQuery struct {
	Agent string `json:"agent,omitempty"`
	// Dir is the absolute path of the folder in which they began.
	Dir string `json:"dir,omitempty"`
	// Prefix is the start of an id. Without a prefix, conversations that drover began are left out.
	Prefix string  `json:"prefix,omitempty"`
	Caller *Caller `json:"caller,omitempty"`
}

// An AdoptRequest opens a session on a conversation.
type AdoptRequest struct {
	// Conversation is its id, or a unique prefix of that.
	Conversation string `json:"conversation" minLength:"1"`
	// Agent defaults to the first whose files have the conversation.
	Agent string `json:"agent,omitempty"`
	// Dir defaults to the folder in which the conversation began.
	Dir    string  `json:"dir,omitempty"`
	Caller *Caller `json:"caller,omitempty"`
}

// An AttachRequest suspends a session for a person's visit to the agent's own
// interface. It is safe to repeat.
type AttachRequest struct {
	// Visit names a file in the folder "attached" of the daemon's home. The visit
	// lasts while some process holds an exclusive flock on that file.
	Visit string `json:"visit"`
	// Interrupt stops a live turn, which otherwise runs to its end.
	Interrupt bool `json:"interrupt,omitempty"`
	// Wait returns only once the session is free.
	Wait bool `json:"wait,omitempty"`
}

// A Visit is a session that is suspended for a person.
type Visit struct {
	Session Session `json:"session"`
	// Free is set once drover's own agent is gone, so that the person's may start.
	Free bool `json:"free"`
	// LoginDir holds the conversation, if the agent's default folder does not.
	LoginDir string `json:"loginDir,omitempty"`
}
