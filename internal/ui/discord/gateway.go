package discord

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/sys/sleep"
	"github.com/drover-sh/drover/internal/sys/text"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

const (
	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentMessageContent

	closeBadToken     = 4004
	closeIntentBarred = 4014

	openLimit = 30 * time.Second
	// steady is how long a connection must last to count as a recovery.
	steady       = 2 * time.Minute
	gatewayTopic = "gateway"
)

// An arrival is a message, or else the news of a login, before which messages
// may have been missed.
type arrival struct {
	message    message
	loggedInAs chat.ID
}

// A link is one gateway session, over as many connections as resume it.
type link struct {
	session *discordgo.Session
	// end closes its connection for good.
	end     context.CancelFunc
	dropped wakeup.Signal
	// welcomed is set once Discord has accepted the latest connection.
	welcomed atomic.Bool
}

// stayConnected resumes a session that was working. After anything else it logs
// in anew, since discordgo would offer a dead session for ever.
func (b *bridge) stayConnected(ctx context.Context) {
	l := b.newLink(ctx)
	for pause := time.Duration(0); sleep.For(ctx, pause) == nil; pause = longer(pause) {
		began := time.Now()
		err := l.hold(ctx)
		if ctx.Err() != nil {
			break
		}
		if time.Since(began) > steady {
			pause = 0
		}
		if err != nil {
			b.warnings.raise(gatewayTopic, "%s", b.masked(describeOutage(err)))
		}
		if err != nil || !l.welcomed.Swap(false) {
			l.end()
			l = b.newLink(ctx)
		}
	}
	l.end()
}

// hold connects, and returns nil once the connection has dropped.
func (l *link) hold(ctx context.Context) error {
	opening, cancel := context.WithTimeout(ctx, openLimit)
	defer cancel()
	// discordgo may report one drop twice, and the second then finds a connection.
	_, err := abandonable(opening, func() (struct{}, error) { return struct{}{}, l.session.Open() })
	if errors.Is(err, discordgo.ErrWSAlreadyOpen) {
		l.welcomed.Store(true)
	} else if err != nil {
		return err
	}
	select {
	case <-l.dropped:
	case <-ctx.Done():
	}
	return nil
}

func (b *bridge) newLink(ctx context.Context) *link {
	ctx, end := context.WithCancel(ctx)
	l := &link{session: b.api.newSession(), end: end, dropped: wakeup.New()}
	l.session.Identify.Intents = intents
	// The socket is closed from under discordgo, whose own Close takes a second
	// and waits for an Open that hangs.
	forget := func() bool { return false }
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: openLimit}).DialContext(ctx, network, address)
		if err == nil {
			forget()
			forget = context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	}
	l.session.Dialer = &websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: openLimit, NetDialContext: dial}
	l.session.AddHandler(func(*discordgo.Session, *discordgo.Disconnect) { l.dropped.Notify() })
	l.session.AddHandler(func(_ *discordgo.Session, event *discordgo.Event) {
		if err := b.dispatch(ctx, l, event); err != nil {
			b.Log.Warn("discord: cannot read an event", "type", event.Type, "error", err)
		}
	})
	return l
}

// dispatch runs on the gateway's reader, and so only passes things on.
func (b *bridge) dispatch(ctx context.Context, l *link, event *discordgo.Event) error {
	var next arrival
	switch event.Type {
	case "RESUMED":
		b.welcome(l)
		return nil
	case "READY":
		var ready struct{ User user }
		if err := json.Unmarshal(event.RawData, &ready); err != nil {
			return err
		}
		b.welcome(l)
		next.loggedInAs = ready.User.ID
	case "MESSAGE_CREATE":
		if err := json.Unmarshal(event.RawData, &next.message); err != nil {
			return err
		}
	case "INTERACTION_CREATE":
		var press interaction
		err := json.Unmarshal(event.RawData, &press)
		if err == nil && press.Type == discordgo.InteractionMessageComponent {
			go b.pressed(ctx, press) // It has three seconds, so it waits behind nothing.
		}
		return err
	default:
		return nil
	}
	select {
	case b.inbox <- next:
	case <-ctx.Done():
	}
	return nil
}

func (b *bridge) welcome(l *link) {
	l.welcomed.Store(true)
	b.warnings.clear(gatewayTopic)
	b.Log.Info("discord: connected")
	b.online.Notify()
}

func describeOutage(err error) string {
	switch {
	case websocket.IsCloseError(err, closeBadToken):
		return "Discord refuses the bot's token; reset it on the Bot page of the Developer Portal, and give drover the new one."
	case websocket.IsCloseError(err, closeIntentBarred):
		return "Discord does not let the bot read messages; turn on Message Content Intent on the Bot page of the Developer Portal, and drover connects within 2 minutes."
	}
	return "Discord cannot be reached (" + text.Line(explain(err).Error(), 200) + "); drover keeps trying, and keeps the answers that it owes."
}
