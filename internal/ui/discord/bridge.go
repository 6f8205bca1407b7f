package discord

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

const (
	// inboxSize is how many messages may wait before the gateway has to.
	inboxSize   = 1024
	nonceLength = 25
)

// A bridge is one setup at work. Four goroutines share it:
//
//	gateway --> inbox --> listen --> engine --> journal --> tell --> rows --> deliver
type bridge struct {
	engine.Deps
	carryOut engine.Route[order, struct{}]
	setup
	api      *api
	warnings warnings

	inbox chan arrival
	// owed is signalled when there are new posts, and online when Discord is back.
	owed, online wakeup.Signal
	// asking is held from posting an approval's buttons until that is on record,
	// so that a quick answer finds it.
	asking sync.Mutex

	// Only listen may use these.
	bot chat.Bot
	// parents has the channel of each thread, and 0 for any other place.
	parents map[chat.ID]chat.ID
	// early has the messages that catching up found and the gateway may yet bring.
	early map[chat.ID]bool

	strangers strangers
}

func newBridge(deps engine.Deps, carryOut engine.Route[order, struct{}], set setup) *bridge {
	return &bridge{
		Deps: deps, carryOut: carryOut, setup: set, api: newAPI(set), warnings: warnings{log: deps.Log},
		inbox: make(chan arrival, inboxSize), owed: wakeup.New(), online: wakeup.New(),
		parents: map[chat.ID]chat.ID{},
	}
}

func (b *bridge) run(ctx context.Context) {
	defer b.api.web.CloseIdleConnections()
	var parts sync.WaitGroup
	parts.Go(func() { b.stayConnected(ctx) })
	parts.Go(func() { b.listen(ctx) })
	parts.Go(func() { persist(ctx, b.Log, func() error { return b.tell(ctx) }) })
	parts.Go(func() { persist(ctx, b.Log, func() error { return b.deliver(ctx) }) })
	parts.Wait()
}

// commit stores a change, and has its posts delivered.
func (b *bridge) commit(ctx context.Context, change store.ChatChange) error {
	err := b.Store.CommitChat(ctx, stamped(change))
	if len(change.Posts) > 0 {
		b.owed.Notify()
	}
	return err
}

// stamped makes a change's posts ready to be stored.
func stamped(change store.ChatChange) store.ChatChange {
	for i := range change.Posts {
		change.Posts[i].Nonce, change.Posts[i].OwedAt = rand.Text()[:nonceLength], time.Now()
	}
	return change
}

// masked hides the token, should an agent have found it or a person pasted it.
func (b *bridge) masked(s string) string { return strings.ReplaceAll(s, b.token, "[bot token]") }

// describe names a place in a warning.
func (b *bridge) describe(place chat.Place) string {
	if name, _, found := b.Channel(place.Channel()); found {
		return fmt.Sprintf("Discord channel %q", name)
	}
	return "Discord channel " + place.Channel().String()
}

// warnings are the troubles that have not passed, one for each topic.
type warnings struct {
	log     *slog.Logger
	byTopic sync.Map
}

func (w *warnings) raise(topic, format string, args ...any) {
	sentence := fmt.Sprintf(format, args...)
	if before, _ := w.byTopic.Swap(topic, sentence); before != sentence {
		w.log.Warn("discord: " + sentence)
	}
}

func (w *warnings) clear(topic string) { w.byTopic.Delete(topic) }

func (w *warnings) list() (sentences []string) {
	for _, sentence := range w.byTopic.Range {
		sentences = append(sentences, sentence.(string))
	}
	slices.Sort(sentences)
	return slices.Compact(sentences)
}
