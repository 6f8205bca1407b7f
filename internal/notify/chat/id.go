// Package chat decides what a chat message asks for, and words what drover says back.
package chat

import (
	"strconv"
	"strings"
	"time"

	"github.com/drover-sh/drover"
)

// An ID names a user, a role, a channel or a message on Discord. Ids grow with
// time, and a thread that was started from a message has that message's.
type ID int64

const (
	// An id counts milliseconds from the start of 2015, above 22 bits of other things.
	epochMilli = 1420070400000
	timeShift  = 22

	messagePrefix = "discord-"
	actorPrefix   = "discord:"
)

// IDAt returns the first id of a moment.
func IDAt(moment time.Time) ID { return ID(moment.UnixMilli()-epochMilli) << timeShift }

// Time is when the id was made.
func (id ID) Time() time.Time { return time.UnixMilli(int64(id>>timeShift) + epochMilli) }

func (id ID) String() string { return strconv.FormatInt(int64(id), 10) }

// MarshalText makes an id a string in JSON, as Discord has it.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what [ID.MarshalText] writes.
func (id *ID) UnmarshalText(digits []byte) error {
	n, err := strconv.ParseInt(string(digits), 10, 64)
	*id = ID(n)
	return err
}

// Message is drover's id for the chat message with this one.
func (id ID) Message() drover.MessageID { return drover.MessageID(messagePrefix + id.String()) }

// Actor is drover's name for the user with this id.
func (id ID) Actor() drover.Actor { return drover.Actor(actorPrefix + id.String()) }

// Source returns the chat message that became a message, or 0 if none did.
func Source(message drover.MessageID) ID { return idAfter(messagePrefix, string(message)) }

func idAfter(prefix, s string) ID {
	var id ID
	if digits, ok := strings.CutPrefix(s, prefix); !ok || id.UnmarshalText([]byte(digits)) != nil {
		return 0
	}
	return id
}
