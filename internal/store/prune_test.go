package store

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// fill gives a closed session a row in every table that it can have one in.
func fill(t *testing.T, s *Store, name string, thread chat.ID) {
	commit(t, s, func(c *Changes) {
		id, approval := drover.MessageID("m-"+name), drover.ApprovalID("a-"+name)
		c.Sessions[name] = session.State{Name: name, Closed: true, Shares: budget.Shares{Task: name, Batch: name}}
		c.Totals[TotalKey{budget.Task, name}], c.Totals[TotalKey{budget.Batch, name}] = budget.Total{Name: name}, budget.Total{Name: name}
		c.Messages[id] = &session.Message{Message: drover.Message{ID: id, Session: name, Outcome: drover.OutcomeCompleted}}
		c.Contents[id] = Content{Content: admission.Content{
			Prompt: "hello", Attachments: slices.Repeat([]admission.Attachment{{Data: make([]byte, 200_000)}}, 3),
		}}
		c.Events = slices.Repeat([]drover.Event{{Type: drover.EventApproval, Session: name, Approval: &drover.Approval{ID: approval, Session: name}}}, 25)
		c.Transitions = []session.Transition{{Session: name, At: now}}
		place := chat.Place{ID: thread, Parent: 1}
		c.Chat = []ChatChange{{Places: []ChatPlace{{Place: place, Session: name, Heard: 99}}, Asks: []ChatAsk{{Approval: approval, Place: place}}}}
	})
}

func tables(t *testing.T, s *Store) []string {
	query := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if s.fleet() != nil {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	return assert.Must(collect(t.Context(), s.readers, oneColumn[string], query))
}

func rowCounts(t *testing.T, s *Store) map[string]int {
	counts := map[string]int{}
	for _, table := range tables(t, s) {
		counts[table] = assert.Must(first(collect(t.Context(), s.readers, oneColumn[int], `SELECT count(*) FROM `+table)))
	}
	return counts
}

func TestPruningInStepsRemovesAllOfOneSessionAndNoMore(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		fill(t, s, "a-b", 2)
		fill(t, s, "A_B", 3)
		want := maps.Clone(rowCounts(t, s))
		fill(t, s, "a_b", 4)
		head := assert.Must(trailHead(t.Context(), s.readers, "a_b"))

		steps := 1
		for ; !assert.Must(s.PruneSession(t.Context(), PruneStep{Session: "a_b", Rows: 10, At: now})); steps++ {
			assert.Must(s.Session(t.Context(), "a_b"))
		}
		assert.Equal(t, true, steps > 5)
		want["chat_places"]++
		want["pruned_ids"]++
		want["events"] += 2
		want["trail"] += 2
		assert.Equal(t, want, rowCounts(t, s))
		assert.Equal(t, ChatPlace{Place: chat.Place{ID: 4, Parent: 1}, Heard: 99}, assert.Must(s.ChatPlace(t.Context(), 4)))

		pruned := &drover.Pruned{Session: "a_b", TrailLength: 25, TrailHash: head.Hash}
		assert.Equal(t, []drover.Event{
			{Cursor: "76", Time: now, Type: drover.EventPruned, Rule: "begun", Pruned: pruned},
			{Cursor: "77", Time: now, Type: drover.EventPruned, Rule: "removed", Pruned: pruned},
		}, assert.Must(s.Events(t.Context(), EventFilter{After: "50"}, 100)))
	})
}

func TestAnOlderStoreShrinksInStepsOnceItIsRewritten(t *testing.T) {
	s, path := open(t)
	assert.Must(s.writer.ExecContext(t.Context(), `PRAGMA auto_vacuum = NONE; VACUUM`))
	shrink := func(name string) error {
		fill(t, s, name, 2)
		assert.Equal(t, true, assert.Must(s.PruneSession(t.Context(), PruneStep{Session: name, Rows: 1000, At: now})))
		return s.Shrink(t.Context())
	}
	isSmall := func() bool {
		return assert.Must(os.Stat(path)).Size()+assert.Must(os.Stat(path+"-wal")).Size() < 400_000
	}
	assert.Equal(t, true, errors.Is(shrink("one"), ErrNeedsRewrite))
	assert.Equal(t, []any{nil, true}, []any{s.Rewrite(t.Context()), isSmall()})
	assert.Equal(t, []any{nil, true}, []any{shrink("two"), isSmall()})
}

func TestABackupForgetsWhatItsOriginalMayHaveDone(t *testing.T) {
	s, path := open(t)
	commit(t, s, func(c *Changes) {
		c.Outbox = []Letter{{Target: "phone"}}
		c.Chat = []ChatChange{{Watch: map[chat.ID]chat.ID{1: 2}, Posts: []chat.Post{{}}}}
	})
	to := filepath.Join(t.TempDir(), "copy.db")
	assert.Equal(t, nil, errors.Join(Copy(t.Context(), path, to, now), CheckCopy(t.Context(), to)))
	_, err := s.CopiedAt(t.Context())
	assert.Equal(t, true, errors.Is(err, ErrNotFound))

	copied := assert.Must(Open(t.Context(), to))
	assert.Equal(t, now, assert.Must(copied.CopiedAt(t.Context())))
	assert.Equal(t, nil, copied.TakeOver(t.Context(), now))
	counts := rowCounts(t, copied)
	assert.Equal(t, []int{0, 0, 0, 0}, []int{counts["chat_channels"], counts["chat_posts"], counts["settings"], len(assert.Must(copied.PendingTargets(t.Context())))})

	assert.Must(copied.writer.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`))
	assert.Equal(t, nil, copied.Close())
	assert.Equal(t, true, errors.Is(CheckCopy(t.Context(), to), ErrNewerStore))

	data := assert.Must(os.ReadFile(to))
	copy(data[len(data)/2:], strings.Repeat("damage", 2000))
	assert.Equal(t, nil, os.WriteFile(to, data, 0o600))
	err = CheckCopy(t.Context(), to)
	assert.Equal(t, true, err != nil && !errors.Is(err, ErrNewerStore))
}
