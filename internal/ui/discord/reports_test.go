package discord_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/discordapi"
	"github.com/drover-sh/drover/internal/config"
	"github.com/drover-sh/drover/internal/engine"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/store"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/ui/discord"
)

// The journal is written by hand, as a daemon left it that died before it told anyone.
func TestReportsOfSchedules(t *testing.T) {
	server, dir, now := discordapi.New(t), t.TempDir(), time.Now()
	reports, path := server.Channel("reports"), filepath.Join(dir, "config.toml")
	assert.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `discord = { api_url = %q, token_env = "T", allowed_users = [1], channels.r = { id = %s, schedules = ["nightly"] } }`,
		server.URL(), reports.ID), 0o600))
	db, err := store.Open(t.Context(), filepath.Join(dir, "store"))
	assert.NoError(t, err)
	t.Cleanup(func() { db.Close() })

	var channel chat.ID
	assert.NoError(t, channel.UnmarshalText([]byte(reports.ID)))
	changes := store.NewChanges(now)
	changes.Chat = []store.ChatChange{{Told: "0", Watch: map[chat.ID]chat.ID{channel: chat.IDAt(now)}}}
	ran := func(id drover.MessageID, schedule string, at time.Time) {
		changes.Messages[id] = &session.Message{Root: id, Message: drover.Message{
			ID: id, Session: "run", Schedule: schedule, Outcome: drover.OutcomeCompleted, Text: string(id),
			Branch: &drover.Branch{Name: "drover/run", Files: 2, Insertions: 3, Deletions: 1},
		}}
		changes.Events = append(changes.Events, drover.Event{Time: at, Type: drover.EventOutcome, Session: "run", Message: id, Schedule: schedule})
	}
	ran("before-the-channel", "nightly", now.Add(-time.Hour))
	ran("another", "weekly", now)
	ran("by-hand", "", now)
	ran("tidied", "nightly", now)
	ran("tasked", "nightly", now)
	changes.Messages["tasked"].Branch.Head = "h"
	changes.Events[len(changes.Events)-1].Branch = changes.Messages["tasked"].Branch
	for _, state := range []drover.TaskState{drover.TaskReviewing, drover.TaskLanding, drover.TaskLanded} {
		changes.Events = append(changes.Events, drover.Event{Time: now, Type: drover.EventTask, Session: "run", Task: &drover.Task{
			Name: "run", State: state, Message: "tasked", Schedule: "nightly", Onto: "main", Landed: "abc", Usage: drover.Usage{CostMicroUSD: 1_500_000},
		}})
	}
	changes.Events = append(changes.Events, drover.Event{Time: now, Type: drover.EventSchedule, Schedule: "nightly", Text: "It is paused."})
	assert.NoError(t, db.Commit(t.Context(), changes))

	file, log := config.NewFile(path), slog.New(slog.DiscardHandler)
	eng, err := engine.New(t.Context(), engine.Options{Store: db, Config: file, EnvDir: filepath.Join(dir, "env"), Log: log})
	assert.NoError(t, err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		discord.New(engine.Deps{Engine: eng, Store: db, Config: file, Env: []string{"T=" + discordapi.Token}, Log: log}).Run(t.Context())
	})

	reports.Await("needs you")
	want := []string{
		"Schedule **nightly** · session run\ntidied\n-# Branch drover/run · 2 files, +3 -1",
		"Schedule **nightly** · **run landed.**\n-# $1.50 · on main as abc",
		"Schedule **nightly** needs you. It is paused.",
	}
	if diff := cmp.Diff(want, reports.Posts()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
