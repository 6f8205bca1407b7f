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
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
)

// fill gives a closed session a row in every table that it can have one in.
func fill(t *testing.T, s *Store, name string, thread chat.ID) {
	commit(t, s, func(c *Changes) {
		id, approval := drover.MessageID("m-"+name), drover.ApprovalID("a-"+name)
		c.Sessions[name] = session.State{Name: name, Closed: true}
		c.Messages[id] = &session.Message{Message: drover.Message{ID: id, Session: name, Outcome: drover.OutcomeCompleted}}
		c.Contents[id] = Content{Content: admission.Content{
			Prompt: "hello", Attachments: slices.Repeat([]admission.Attachment{{Data: make([]byte, 200_000)}}, 3),
		}}
		c.Events = slices.Repeat([]drover.Event{{Type: drover.EventApproval, Session: name, Approval: &drover.Approval{ID: approval, Session: name}}}, 25)
		c.Transitions = []recap.Transition{{Session: name, At: now}}
		place := chat.Place{ID: thread, Parent: 1}
		c.Chat = []ChatChange{{Places: []ChatPlace{{Place: place, Session: name, Heard: 99}}, Asks: []ChatAsk{{Approval: approval, Place: place}}}}
	})
}

func tables(t *testing.T, s *Store) []string {
	query := `SELECT name FROM sqlite_schema WHERE type = 'table'`
	if s.fleet != nil {
		query = `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`
	}
	return must(collect(t.Context(), s.readers, oneColumn[string], query))(t)
}

func rowCounts(t *testing.T, s *Store) map[string]int {
	counts := map[string]int{}
	for _, table := range tables(t, s) {
		counts[table] = must(first(collect(t.Context(), s.readers, oneColumn[int], `SELECT count(*) FROM `+table)))(t)
	}
	return counts
}

func TestPruningInStepsRemovesAllOfOneSessionAndNoMore(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		fill(t, s, "a-b", 2)
		fill(t, s, "A_B", 3)
		want := maps.Clone(rowCounts(t, s))
		fill(t, s, "a_b", 4)
		head := must(trailHead(t.Context(), s.readers, "a_b"))(t)

		steps := 1
		for ; !must(s.PruneSession(t.Context(), PruneStep{Session: "a_b", Rows: 10, At: now}))(t); steps++ {
			must(s.Session(t.Context(), "a_b"))(t)
		}
		check(t, true, steps > 5)
		want["chat_places"]++
		want["events"] += 2
		want["trail"] += 2
		check(t, want, rowCounts(t, s))
		check(t, ChatPlace{Place: chat.Place{ID: 4, Parent: 1}, Heard: 99}, must(s.ChatPlace(t.Context(), 4))(t))

		pruned := &drover.Pruned{Session: "a_b", TrailLength: 25, TrailHash: head.Hash}
		check(t, []drover.Event{
			{Cursor: "76", Time: now, Type: drover.EventPruned, Rule: "begun", Pruned: pruned},
			{Cursor: "77", Time: now, Type: drover.EventPruned, Rule: "removed", Pruned: pruned},
		}, must(s.Events(t.Context(), EventFilter{After: "50"}, 100))(t))
	})
}

func TestAnOlderStoreShrinksInStepsOnceItIsRewritten(t *testing.T) {
	s, path := open(t)
	must(s.writer.ExecContext(t.Context(), `PRAGMA auto_vacuum = NONE; VACUUM`))(t)
	shrink := func(name string) error {
		fill(t, s, name, 2)
		check(t, true, must(s.PruneSession(t.Context(), PruneStep{Session: name, Rows: 1000, At: now}))(t))
		return s.Shrink(t.Context())
	}
	isSmall := func() bool {
		return must(os.Stat(path))(t).Size()+must(os.Stat(path+"-wal"))(t).Size() < 400_000
	}
	check(t, true, errors.Is(shrink("one"), ErrNeedsRewrite))
	check(t, []any{nil, true}, []any{s.Rewrite(t.Context()), isSmall()})
	check(t, []any{nil, true}, []any{shrink("two"), isSmall()})
}

func TestABackupForgetsWhatItsOriginalMayHaveDone(t *testing.T) {
	s, path := open(t)
	commit(t, s, func(c *Changes) {
		c.Outbox = []Letter{{Target: "phone"}}
		c.Chat = []ChatChange{{Watch: map[chat.ID]chat.ID{1: 2}, Posts: []chat.Post{{}}}}
	})
	to := filepath.Join(t.TempDir(), "copy.db")
	check(t, nil, errors.Join(Copy(t.Context(), path, to, now), CheckCopy(t.Context(), to)))
	_, err := s.CopiedAt(t.Context())
	check(t, true, errors.Is(err, ErrNotFound))

	copied := must(Open(t.Context(), to))(t)
	check(t, now, must(copied.CopiedAt(t.Context()))(t))
	check(t, nil, copied.TakeOver(t.Context(), now))
	counts := rowCounts(t, copied)
	check(t, []int{0, 0, 0, 0}, []int{counts["chat_channels"], counts["chat_posts"], counts["settings"], len(must(copied.PendingTargets(t.Context()))(t))})

	must(copied.writer.ExecContext(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`))(t)
	check(t, nil, copied.Close())
	check(t, true, errors.Is(CheckCopy(t.Context(), to), ErrNewerStore))

	data := must(os.ReadFile(to))(t)
	copy(data[len(data)/2:], strings.Repeat("damage", 2000))
	check(t, nil, os.WriteFile(to, data, 0o600))
	err = CheckCopy(t.Context(), to)
	check(t, true, err != nil && !errors.Is(err, ErrNewerStore))
}
