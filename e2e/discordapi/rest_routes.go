package discordapi

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxContent    = 2000
	maxNonce      = 25
	maxThreadName = 100
	maxPage       = 100
)

type draft struct {
	Content      string
	Nonce        string
	EnforceNonce bool `json:"enforce_nonce"`
	Flags        int
	Components   *[]row
	Mentions     *struct {
		Parse, Users, Roles []string
		RepliedUser         bool `json:"replied_user"`
	} `json:"allowed_mentions"`
	Reference struct {
		ID string `json:"message_id"`
	} `json:"message_reference"`
}

// flaw also holds the bot to its promise that it mentions nobody.
func (d draft) flaw() string {
	switch m := d.Mentions; {
	case strings.TrimSpace(d.Content) == "":
		return "the message is empty"
	case utf8.RuneCountInString(d.Content) > maxContent:
		return "the content is over 2,000 characters"
	case len(d.Nonce) > maxNonce:
		return "the nonce is over 25 characters"
	case m == nil || m.Parse == nil || len(m.Parse)+len(m.Users)+len(m.Roles) > 0 || m.RepliedUser:
		return "the message could mention someone"
	}
	return ""
}

func (d draft) buttons() (all []button) {
	for _, r := range *d.Components {
		all = append(all, slices.DeleteFunc(r.Components, func(b button) bool { return r.Type != componentRow || b.Type != componentButton })...)
	}
	return all
}

func (s *Server) createMessage(c call) answer {
	var d draft
	if err := json.Unmarshal(c.body, &d); err != nil {
		return s.malformed(c, err.Error())
	} else if flaw := d.flaw(); flaw != "" {
		return s.malformed(c, flaw)
	} else if time.Now().Before(s.limitedUntil) {
		return s.malformed(c, "it came before retry_after had passed")
	}
	if earlier := s.nonces[d.Nonce]; earlier != nil && d.EnforceNonce {
		return answer{http.StatusOK, earlier.object()}
	}
	m := &Message{Author: Bot, Text: strings.TrimSpace(d.Content), RepliesTo: c.channel.find(d.Reference.ID)}
	if d.Components != nil {
		m.buttons = d.buttons()
	}
	if c.channel.add(m); d.Nonce != "" {
		s.nonces[d.Nonce] = m
	}
	return answer{http.StatusOK, m.object()}
}

func (s *Server) editMessage(c call) answer {
	var d draft
	if err := json.Unmarshal(c.body, &d); err != nil || d.Components == nil || d.Content != "" {
		return s.malformed(c, "the stand-in edits only components")
	}
	c.message.buttons = d.buttons()
	return answer{http.StatusOK, c.message.object()}
}

// listMessages gives those that follow after most closely, newest first.
func (s *Server) listMessages(c call) answer {
	after, err := strconv.ParseInt(c.FormValue("after"), 10, 64)
	limit, _ := strconv.Atoi(c.FormValue("limit"))
	if err != nil || limit < 1 || limit > maxPage {
		return s.malformed(c, "after or limit is out of range")
	}
	page := []object{}
	for _, m := range c.channel.messages {
		if id, _ := strconv.ParseInt(m.ID, 10, 64); id > after && len(page) < limit {
			page = append(page, m.object())
		}
	}
	slices.Reverse(page)
	return answer{http.StatusOK, page}
}

func (s *Server) startThread(c call) answer {
	var thread struct{ Name string }
	err := json.Unmarshal(c.body, &thread)
	switch {
	case err != nil || thread.Name == "" || utf8.RuneCountInString(thread.Name) > maxThreadName || c.channel.parent != nil:
		return s.malformed(c, "a thread needs a name of 1 to 100 characters, and a channel")
	case s.channels[c.message.ID] != nil:
		return failure(http.StatusBadRequest, 160004, "A thread has already been created for this message")
	}
	return answer{http.StatusCreated, s.addChannel(c.message.ID, thread.Name, c.channel).object()}
}

func (s *Server) listThreads(call) answer {
	threads := []object{}
	for _, c := range s.channels {
		if c.parent != nil {
			threads = append(threads, c.object())
		}
	}
	return answer{http.StatusOK, object{"threads": threads, "members": []object{}}}
}

func listRoles(call) answer {
	return answer{http.StatusOK, []object{
		{"id": guildID, "name": "@everyone", "managed": false},
		{"id": botRole, "name": "drover", "managed": true, "tags": object{"bot_id": Bot}},
	}}
}

func showTyping(c call) answer {
	c.channel.typing++
	return answer{status: http.StatusNoContent}
}

func react(c call) answer {
	c.message.reactions = append(c.message.reactions, c.PathValue("emoji"))
	return answer{status: http.StatusNoContent}
}

func (s *Server) answerPress(c call) answer {
	var callback struct {
		Type int
		Data draft
	}
	err := json.Unmarshal(c.body, &callback)
	aside := callback.Type == callbackMessage && callback.Data.Flags&flagEphemeral != 0 && callback.Data.flaw() == ""
	switch p := s.presses[c.PathValue("id")+"/"+c.PathValue("token")]; {
	case p == nil:
		return failure(http.StatusNotFound, 10062, "Unknown interaction")
	case p.answered:
		return failure(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case err != nil || !aside && callback.Type != callbackDeferred:
		return s.malformed(c, "the stand-in takes a deferred update or an ephemeral message")
	default:
		p.answered, p.aside = true, callback.Data.Content
		return answer{status: http.StatusNoContent}
	}
}
