package discord

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/tokens"
	"github.com/drover-sh/drover/internal/notify/chat"
)

func buttons(p chat.Post) []discordgo.MessageComponent {
	button := func(label string, style discordgo.ButtonStyle, verb chat.Verb) discordgo.MessageComponent {
		return discordgo.Button{Label: label, Style: style, CustomID: string(verb) + ":" + string(p.Approval)}
	}
	row := []discordgo.MessageComponent{button("Approve", discordgo.SuccessButton, chat.Approve), button("Deny", discordgo.DangerButton, chat.Deny)}
	if p.Question {
		row = []discordgo.MessageComponent{button("Let the agent decide", discordgo.SecondaryButton, chat.Deny)}
	}
	return []discordgo.MessageComponent{discordgo.ActionsRow{Components: row}}
}

// pressed needs no receipt, since an approval takes only one answer.
func (b *bridge) pressed(ctx context.Context, press interaction) {
	response := struct {
		Type discordgo.InteractionResponseType `json:"type"`
		Data *draft                            `json:"data,omitempty"`
	}{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	if objection := b.rule(ctx, press); objection != "" {
		response.Type, response.Data = discordgo.InteractionResponseChannelMessageWithSource, new(newDraft(objection))
		response.Data.Flags |= discordgo.MessageFlagsEphemeral
	}
	r := route{http.MethodPost, discordgo.EndpointInteractionResponse(press.ID.String(), press.Token), "interactions"}
	if err := b.api.call(ctx, r, response, nil); err != nil && ctx.Err() == nil {
		b.Log.Warn("discord: cannot acknowledge a button", "error", err)
	}
}

// rule gives the answer that a button stands for, or tells its presser why not.
func (b *bridge) rule(ctx context.Context, press interaction) (objection string) {
	presser := press.Member.User.ID
	ctx = as(ctx, presser)
	if !b.screen(press.ID, presser, "").Admitted() {
		b.noteStranger(ctx, presser)
		return "You are not among the users who may answer."
	}
	verb, approval, _ := strings.Cut(press.Data.Button, ":")
	if _, err := b.Engine.Answer(ctx, approval, chat.Verb(verb) == chat.Approve, ""); err != nil {
		return chat.Plain(err.Error())
	}
	return ""
}

// strangersPerHour bounds what people who are not allowed can add to the store.
const strangersPerHour = 20

// strangers are those who have been put on record in the current hour.
type strangers struct {
	mu    sync.Mutex
	since time.Time
	seen  []chat.ID
}

func (s *strangers) isNew(user chat.ID, now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now.Sub(s.since) > time.Hour {
		s.since, s.seen = now, nil
	}
	if len(s.seen) == strangersPerHour || slices.Contains(s.seen, user) {
		return false
	}
	s.seen = append(s.seen, user)
	return true
}

// noteStranger puts a refusal on the audit trail.
func (b *bridge) noteStranger(ctx context.Context, user chat.ID) {
	if !b.strangers.isNew(user, time.Now()) {
		return
	}
	b.Log.Info("discord: not in allowed_users", "user", user)
	if err := tokens.RecordRefusal(ctx, b.Engine, user.Actor(), "", "allowed_users", drover.Refusal{Status: http.StatusForbidden}); err != nil {
		b.Log.Warn("discord: cannot record a refusal", "error", err)
	}
}
