package engine

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/engine/problem"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
)

const (
	settledInStatus   = 15
	messagesInSession = 50
)

// A viewer holds the settings, holds and hosts that one request's views share.
type viewer struct {
	*Engine
	settings drover.ContinueSettings
	holds    map[string]account.Holds
	hosts    store.Hosts
}

// newViewer is for the sessions of one host, or with "" for any.
func (e *Engine) newViewer(ctx context.Context, host string) (viewer, error) {
	settings, settingsErr := e.opts.Store.ContinueSettings(ctx)
	holds, holdsErr := e.opts.Store.Holds(ctx)
	if err := errors.Join(settingsErr, holdsErr); err != nil {
		return viewer{}, problem.Store(err)
	}
	hosts, err := e.Cluster.hosts(ctx, host)
	return viewer{e, settings, holds, hosts}, err
}

func (v viewer) world(state session.State) session.World {
	world := describeWorld(v.config(), v.settings, v.holds, state, v.Now())
	world.ShuttingDown, world.HostWait = v.draining(), hostWait(v.hosts, state)
	return world
}

// Message returns the message whose id is ref, or starts with it.
func (e *Engine) Message(ctx context.Context, ref string) (drover.Message, error) {
	message, err := e.find(ctx, ref)
	if err != nil {
		return drover.Message{}, err
	}
	return e.view(ctx, message)
}

func (e *Engine) find(ctx context.Context, ref string) (*session.Message, error) {
	id, err := e.findID(ctx, ref)
	if err != nil {
		return nil, err
	}
	return e.storedMessage(ctx, id)
}

func (e *Engine) findID(ctx context.Context, ref string) (drover.MessageID, error) {
	id, err := messageIDs.Find(ctx, ref, e.opts.Store.MessageIDs)
	return drover.MessageID(id), err
}

func (e *Engine) storedMessage(ctx context.Context, id drover.MessageID) (*session.Message, error) {
	message, err := e.opts.Store.Message(ctx, id)
	return message, problem.Store(err)
}

func (e *Engine) view(ctx context.Context, message *session.Message) (drover.Message, error) {
	if !message.Open() {
		return message.Message, nil
	}
	stored, err := e.opts.Store.Session(ctx, message.Session)
	if err != nil {
		return drover.Message{}, problem.Store(err)
	}
	v, err := e.newViewer(ctx, stored.Host)
	if err != nil {
		return drover.Message{}, err
	}
	// The session was read later, so its copy is the one that agrees with it.
	if open := stored.Open(message.ID); open != nil {
		return stored.View(*open, v.world(stored.State)), nil
	}
	if message, err = e.storedMessage(ctx, message.ID); err != nil {
		return drover.Message{}, err
	}
	return message.Message, nil
}

// Session returns one session with its latest messages.
func (e *Engine) Session(ctx context.Context, name string) (drover.Session, error) {
	stored, err := e.opts.Store.Session(ctx, name)
	if err != nil {
		return drover.Session{}, problem.Session(name, err)
	}
	v, err := e.newViewer(ctx, stored.Host)
	if err != nil {
		return drover.Session{}, err
	}
	summary, err := v.summary(ctx, stored)
	if err != nil {
		return drover.Session{}, err
	}
	messages, err := e.opts.Store.LatestMessages(ctx, name, messagesInSession+len(stored.Queue))
	if err != nil {
		return drover.Session{}, problem.Store(err)
	}
	world := v.world(stored.State)
	for _, message := range messages {
		summary.Messages = append(summary.Messages, withoutText(stored.View(*message, world)))
	}
	return summary, nil
}

func (v viewer) summary(ctx context.Context, stored store.Session) (drover.Session, error) {
	world := v.world(stored.State)
	summary := stored.Summary(world)
	summary.UpdatedAt = stored.UpdatedAt
	current := stored.Front()
	if (current == nil || stored.Pause.Outcome != "") && stored.LastMessage != "" {
		var err error
		if current, err = v.opts.Store.Message(ctx, stored.LastMessage); err != nil {
			return drover.Session{}, problem.Store(err)
		}
	}
	if current != nil {
		summary.Current = new(withoutText(stored.View(*current, world)))
	}
	return summary, nil
}

func withoutText(message drover.Message) drover.Message {
	message.Text = ""
	return message
}

// Status returns the sessions that need attention and the latest of the rest,
// or all of them. A caller who is limited to some sessions gets all of those.
func (e *Engine) Status(ctx context.Context, all bool, within identity.Reach) (drover.Status, error) {
	v, err := e.newViewer(ctx, "")
	if err != nil {
		return drover.Status{}, err
	} else if !within.All {
		return v.statusOf(ctx, within.Sessions)
	}
	limit := settledInStatus
	if all {
		limit = math.MaxInt32
	}
	sessions, err := e.opts.Store.Overview(ctx, limit, all)
	if err != nil {
		return drover.Status{}, problem.Store(err)
	}
	total, err := e.opts.Store.CountSessions(ctx, all)
	if err != nil {
		return drover.Status{}, problem.Store(err)
	}

	status := drover.Status{Sessions: []drover.Session{}, Omitted: total - len(sessions), Holds: v.blockingHolds(), Continue: v.settings}
	if _, err := e.opts.Config.Load(); err != nil {
		status.ConfigError = drover.OptionalText(err.Error())
	}
	for _, stored := range sessions {
		summary, err := v.summary(ctx, stored)
		if err != nil {
			return drover.Status{}, err
		}
		status.Sessions = append(status.Sessions, summary)
	}
	return status, nil
}

func (v viewer) blockingHolds() []drover.Hold {
	holds := []drover.Hold{}
	add := func(name, model string, hold account.Hold) {
		view := drover.Hold{Account: name, Model: model, Class: hold.Class, Label: hold.Label}
		if !hold.NeedsPerson() {
			view.Until = &hold.Until
		}
		if hold.Blocks(v.Now()) {
			holds = append(holds, view)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.holds)) {
		add(name, "", v.holds[name].Hold)
		for _, model := range slices.Sorted(maps.Keys(v.holds[name].Models)) {
			add(name, model, v.holds[name].Models[model])
		}
	}
	return holds
}
