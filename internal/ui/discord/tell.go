package discord

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/auth/identity"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/notify/notice"
	"github.com/drover-sh/drover/internal/store"
)

// tell turns the journal into posts. They are committed with the event's cursor,
// so each event is told once, whenever the daemon dies.
func (b *bridge) tell(ctx context.Context) error {
	told, err := b.Store.ChatTold(ctx)
	if err != nil {
		return err
	}
	since, err := b.Store.ChatChannels(ctx)
	if err != nil {
		return err
	}
	if err := b.sweep(ctx); err != nil {
		return err
	}
	for page, err := range b.Engine.Events(ctx, drover.EventQuery{After: told, Follow: true}) {
		if err != nil {
			return err
		}
		for _, event := range page {
			change, err := b.changeFor(ctx, event, since)
			// An outcome moves the cursor in any case, to bound what the next start reads.
			if err == nil && (len(change.Posts) > 0 || event.Type == drover.EventOutcome) {
				change.Told = event.Cursor
				err = b.commit(ctx, change)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sweep shows the approvals that were asked for before there was a channel for them.
func (b *bridge) sweep(ctx context.Context) error {
	pending, err := b.Engine.Approvals(ctx, identity.Reach{All: true})
	for _, approval := range pending {
		change, err := b.request(ctx, approval)
		if err == nil && len(change.Posts) > 0 {
			err = b.commit(ctx, change)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// changeFor returns what an event makes the bridge owe. since is as in the store.
func (b *bridge) changeFor(ctx context.Context, event drover.Event, since map[chat.ID]chat.ID) (store.ChatChange, error) {
	switch event.Type {
	case drover.EventApproval:
		if event.Approval.State != drover.ApprovalPending {
			return b.ruled(ctx, *event.Approval)
		}
		approval, err := b.Engine.Approval(ctx, string(event.Approval.ID), identity.Reach{All: true})
		if err != nil || approval.State != drover.ApprovalPending {
			return store.ChatChange{}, err
		}
		return b.request(ctx, approval)
	case drover.EventAdmission, drover.EventOutcome:
		if event.Attempt != "" {
			return store.ChatChange{}, nil
		}
	case drover.EventTask:
		return b.rested(ctx, event, since)
	case drover.EventSchedule:
	default:
		if chat.Sentence(event) == "" {
			return store.ChatChange{}, nil
		}
	}
	inThread, err := b.threadPosts(ctx, event)
	if err != nil {
		return store.ChatChange{}, err
	}
	reports, err := b.reports(ctx, event, since)
	return store.ChatChange{Posts: append(inThread, reports...)}, err
}

func (b *bridge) threadPosts(ctx context.Context, event drover.Event) ([]chat.Post, error) {
	thread, err := b.Store.ChatThread(ctx, event.Session)
	if thread.ID == 0 {
		return nil, err
	}
	place, source := thread.Place, chat.Source(event.Message)
	if event.Type != drover.EventAdmission && event.Type != drover.EventOutcome {
		return chat.Say(place, 0, b.masked(chat.Sentence(event)), "drover status"), nil
	}
	m, err := b.Engine.Message(ctx, string(event.Message))
	switch {
	case err != nil:
		return nil, err
	case notice.LeftToTask(event) && m.Origin == drover.OriginLanding:
		return nil, nil
	case notice.LeftToTask(event):
		return chat.Say(place, source, b.masked(chat.TaskOutcome(b.Engine.Masked(m))), "drover show "+string(m.ID)), nil
	case event.Type == drover.EventOutcome:
		return chat.Say(place, source, b.masked(chat.Outcome(b.Engine.Masked(m))), "drover show "+string(m.ID)), nil
	case source == 0:
		return nil, nil
	}
	return chat.Admitted(place, event.Disposition, m), nil
}

func (b *bridge) reports(ctx context.Context, event drover.Event, since map[chat.ID]chat.ID) (posts []chat.Post, err error) {
	for _, place := range b.reportPlaces(event.Schedule, event.Time, since) {
		var report, whole string
		switch {
		case event.Type == drover.EventSchedule:
			report, whole = chat.Alarm(event), "drover schedule list"
		case event.Type == drover.EventOutcome && !notice.LeftToTask(event):
			m, err := b.Engine.Message(ctx, string(event.Message))
			if err != nil {
				return nil, err
			}
			report, whole = chat.Report(b.Engine.Masked(m)), "drover show "+string(m.ID)
		}
		posts = append(posts, chat.Say(place, 0, b.masked(report), whole)...)
	}
	return posts, nil
}

// reportPlaces returns the channels that hear what a schedule did at a time.
func (b *bridge) reportPlaces(schedule string, at time.Time, since map[chat.ID]chat.ID) (places []chat.Place) {
	for _, name := range slices.Sorted(maps.Keys(b.Channels)) {
		if channel := b.Channels[name]; channel.Reports(schedule) && chat.IDAt(at) >= since[channel.ID] {
			places = append(places, chat.Place{ID: channel.ID})
		}
	}
	return places
}

// rested tells of a task that has come to rest, in its thread and where its schedule reports.
func (b *bridge) rested(ctx context.Context, event drover.Event, since map[chat.ID]chat.ID) (change store.ChatChange, err error) {
	if notice.TypeOf(event) == "" {
		return change, nil
	}
	m, err := b.Store.LastAttempt(ctx, event.Task.Message)
	if errors.Is(err, store.ErrNotFound) { // It has been pruned since.
		return change, nil
	} else if err != nil || !notice.Rests(event, m) {
		return change, err
	}
	task, m := b.Engine.MaskedTask(*event.Task, m)
	thread, err := b.Store.ChatThread(ctx, event.Session)
	if thread.ID != 0 {
		change.Posts = chat.Say(thread.Place, 0, b.masked(chat.Rest(task)), "drover tasks")
	}
	if event.Origin != drover.OriginPerson { // Whoever lands many runs at once sees what becomes of them.
		for _, place := range b.reportPlaces(task.Schedule, event.Time, since) {
			change.Posts = append(change.Posts, chat.Say(place, 0, b.masked(chat.TaskReport(task, m)), "drover show "+string(m.ID))...)
		}
	}
	return change, err
}

// request shows an approval in its session's thread, or else in every channel
// that takes approvals. One that is shown already is left at that.
func (b *bridge) request(ctx context.Context, approval drover.Approval) (change store.ChatChange, err error) {
	if shown, err := b.Store.ChatAsks(ctx, approval.ID); len(shown) > 0 || err != nil {
		return change, err
	}
	thread, err := b.Store.ChatThread(ctx, approval.Session)
	var places []chat.Place
	if _, _, listening := b.Channel(thread.Parent); listening {
		places = append(places, thread.Place)
	} else {
		for _, channel := range b.Channels {
			if channel.Approvals {
				places = append(places, chat.Place{ID: channel.ID})
			}
		}
	}
	approval.Detail = b.masked(approval.Detail)
	for _, place := range places {
		change.Posts = append(change.Posts, chat.Request(place, approval)...)
		change.Asks = append(change.Asks, store.ChatAsk{Approval: approval.ID, Place: place})
	}
	return change, err
}

// ruled says how an approval ended, wherever it was shown.
func (b *bridge) ruled(ctx context.Context, approval drover.Approval) (change store.ChatChange, err error) {
	shown, err := b.Store.ChatAsks(ctx, approval.ID)
	for _, ask := range shown {
		// One whose thread is gone was shown in the channel instead.
		if slices.ContainsFunc(shown, func(other store.ChatAsk) bool { return other.Place.ID == ask.Place.Parent }) {
			continue
		}
		change.Posts = append(change.Posts, chat.Post{Kind: chat.PostRetire, Place: ask.Place, Approval: approval.ID})
		change.Posts = append(change.Posts, chat.Say(ask.Place, ask.Post, chat.Ruled(approval), "")...)
	}
	return change, err
}
