// Package discord is the chat bridge. It hears messages on Discord's gateway and
// puts them to admission. What it owes in return it reads from the journal and
// keeps in rows, until Discord has it.
package discord

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/wakeup"
)

// lookEvery is how late a change of the config or of the token may apply.
const lookEvery = 5 * time.Second

const duty = "discord"

// A Service keeps a bridge running whenever the config asks for one.
type Service struct {
	engine.Deps
	carryOut engine.Route[order, struct{}]
	current  atomic.Pointer[bridge]
	look     wakeup.Signal
}

// New returns a service that does nothing before [Service.Run].
func New(deps engine.Deps) *Service {
	s := &Service{Deps: deps, look: wakeup.New()}
	s.carryOut = engine.NewRoute(s.Engine, "chat", engine.WithoutCaller(s.carryOutHere))
	return s
}

// A setup is all that a bridge depends on. A new one gets a new bridge, which
// takes up from the store where the last left off.
type setup struct {
	config.Discord
	token string
	// obstacle says why there can be no bridge, though one is configured.
	obstacle string
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var applied *setup
	stop := func() {}
	defer func() { stop() }()
	for {
		next := s.setup()
		switch mine, err := s.claim(ctx, next); {
		case err != nil: // The database is away, and all stays as it is.
		case !mine:
			stop()
			s.current.Store(nil)
			applied, stop = nil, func() {}
			_ = s.Store.Release(ctx, duty) // The next look tries again.
		case applied == nil || !reflect.DeepEqual(*applied, next):
			stop()
			applied, stop = &next, s.start(ctx, next)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		case <-s.look:
		}
	}
}

// claim reports whether this host is the one to have the bridge. In a fleet only one
// that could run it asks.
func (s *Service) claim(ctx context.Context, set setup) (bool, error) {
	if s.Engine.Cluster.Host() != "" && (!set.Configured() || set.obstacle != "") {
		return false, nil
	}
	return s.Store.Claim(ctx, duty)
}

func (s *Service) start(ctx context.Context, set setup) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var b *bridge
	if set.obstacle != "" {
		s.Log.Warn("discord: the bridge does not start", "why", set.obstacle)
	} else if set.Configured() {
		b = newBridge(s.Deps, s.carryOut, set)
	}
	s.current.Store(b)
	var running sync.WaitGroup
	running.Go(func() {
		if persist(ctx, s.Log, func() error { return s.watch(ctx, set) }) && b != nil {
			b.run(ctx)
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// watch notes since when each channel is the bridge's, so that catching up never
// runs what was written while it was not.
func (s *Service) watch(ctx context.Context, set setup) error {
	watched, err := s.Store.ChatChannels(ctx)
	if err != nil {
		return err
	}
	change := store.ChatChange{Watch: map[chat.ID]chat.ID{}}
	for _, channel := range set.Channels {
		if len(set.AllowedUsers) > 0 {
			change.Watch[channel.ID] = chat.IDAt(time.Now())
		}
	}
	for id := range watched {
		if _, stays := change.Watch[id]; !stays {
			change.Unwatch = append(change.Unwatch, id)
		}
		delete(change.Watch, id)
	}
	if len(change.Watch)+len(change.Unwatch) == 0 {
		return nil
	}
	if change.Told, err = s.Store.ChatTold(ctx); err != nil {
		return err
	}
	return s.Store.CommitChat(ctx, change)
}

// Warnings say what the bridge should be doing and cannot.
func (s *Service) Warnings() []string {
	s.look.Notify() // Whoever asks may just have mended the config.
	set := s.setup()
	if set.obstacle != "" {
		return []string{"The Discord bridge does not start, since " + set.obstacle + "."}
	}
	if b := s.current.Load(); b != nil && reflect.DeepEqual(b.setup, set) {
		return b.warnings.list()
	}
	return nil
}

func (s *Service) setup() setup {
	set := setup{Discord: s.Settings().Discord}
	var err error
	switch {
	case !set.Configured():
	case len(set.AllowedUsers) == 0:
		set.obstacle = "a chat message runs code here and discord.allowed_users names nobody; add your user id"
	default:
		if set.token, err = readToken(set.Discord, s.Env); err != nil {
			set.obstacle = err.Error()
		}
	}
	return set
}
