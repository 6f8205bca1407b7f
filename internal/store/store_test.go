package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
)

var now = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func open(t *testing.T) (*Store, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	s := must(Open(t.Context(), path))(t)
	t.Cleanup(func() { s.Close() })
	return s, path
}

// onBoth runs a test on an empty store in each database.
func onBoth(t *testing.T, test func(*testing.T, *Store)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) {
		s, _ := open(t)
		test(t, s)
	})
	t.Run("PostgreSQL", func(t *testing.T) { test(t, newDatabase(t).join("a")) })
}

func commit(t *testing.T, s *Store, fill func(*Changes)) {
	t.Helper()
	changes := NewChanges(now)
	fill(changes)
	if err := s.Commit(t.Context(), changes); err != nil {
		t.Fatal(err)
	}
}

func message(id drover.MessageID, position int64, outcome drover.Outcome) *session.Message {
	return &session.Message{
		Message: drover.Message{ID: id, Session: "s", Outcome: outcome, CreatedAt: now}, Root: id, Position: position,
	}
}

func TestWhatIsCommittedReadsBack(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		ctx := t.Context()
		running, second, first, done := message("a", 0, ""), message("b", 1, ""), message("c", -1, ""), message("d", 0, drover.OutcomeCompleted)
		state := session.State{
			Name: "s", Continues: 2, Queue: []*session.Message{first, second},
			Work: session.Work{Phase: session.Running, Root: "a", Lineage: []*session.Message{running}},
		}
		content := Content{Digest: "digest", Content: admission.Content{
			Prompt: "007\x00é", Attachments: []admission.Attachment{{Name: "f", MediaType: "image/png", Data: []byte{0, 255}}},
		}}
		hold, settings := account.Holds{}.With("opus", account.Hold{Class: drover.FailureUsageLimit, Until: now}), drover.ContinueSettings{Limit: 7}
		commit(t, s, func(c *Changes) {
			c.Sessions["s"], c.Sessions["idle"] = state, session.State{Name: "idle"}
			for _, m := range []*session.Message{running, second, first, done} {
				c.Messages[m.ID] = m
			}
			c.Contents["a"], c.Contents["b"], c.Settings = content, Content{Content: admission.Content{Prompt: "007"}}, &settings
			c.Holds["kept"], c.Holds["lifted"] = hold, hold
		})
		commit(t, s, func(c *Changes) { c.Holds["lifted"] = account.Holds{} })

		check(t, []Session{{state, now}}, must(s.UnsettledSessions(ctx))(t))
		check(t, 1, len(must(s.Overview(ctx, 0, false))(t)))
		check(t, 2, len(must(s.Overview(ctx, 5, false))(t)))
		check(t, []string{"s"}, must(s.SessionsWithContinues(ctx))(t))
		check(t, done, must(s.Message(ctx, "d"))(t))
		check(t, 3, len(must(s.LatestMessages(ctx, "s", 3))(t)))
		check(t, content, must(s.Content(ctx, "a"))(t))
		check(t, "007", must(s.Content(ctx, "b"))(t).Prompt)
		check(t, map[string]account.Holds{"kept": hold}, must(s.Holds(ctx))(t))
		check(t, settings, must(s.ContinueSettings(ctx))(t))
		if _, err := s.Session(ctx, "other"); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v, want ErrNotFound", err)
		}
	})
}

func TestAnOutcomeNeverChangesAndAFailedCommitWritesNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		commit(t, s, func(c *Changes) { c.Messages["a"] = message("a", 0, drover.OutcomeFailed) })
		for _, outcome := range []drover.Outcome{drover.OutcomeCompleted, ""} {
			changes := NewChanges(now)
			changes.Sessions["s"], changes.Messages["a"] = session.State{Name: "s"}, message("a", 0, outcome)
			if err := s.Commit(t.Context(), changes); err == nil {
				t.Errorf("the outcome changed to %q", outcome)
			}
		}
		check(t, 0, must(s.CountSessions(t.Context(), true))(t))
	})
}

func TestEventsKeepTheirOrderAcrossCursors(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		for letter := range strings.SplitSeq("abcdefghijkl", "") {
			commit(t, s, func(c *Changes) {
				c.Events = []drover.Event{{Session: "s", Message: "m", Text: letter}, {Session: "other", Text: "-"}}
			})
		}
		for _, filter := range []EventFilter{{Session: "s"}, {Message: "m"}} {
			got := ""
			for page := must(s.Events(t.Context(), filter, 5))(t); len(page) > 0; page = must(s.Events(t.Context(), filter, 5))(t) {
				for _, event := range page {
					got, filter.After = got+event.Text, event.Cursor
				}
			}
			check(t, "abcdefghijkl", got)
		}
		if _, err := s.Events(t.Context(), EventFilter{After: "x"}, 1); !errors.Is(err, ErrBadCursor) {
			t.Errorf("got %v, want ErrBadCursor", err)
		}
	})
}

func TestAPrefixIsTakenLiterally(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		commit(t, s, func(c *Changes) {
			for _, id := range []drover.MessageID{"a_b", "a_bc", "axb", "A_b", "b"} {
				c.Messages[id] = message(id, 0, "")
			}
		})
		check(t, []string{"a_b", "a_bc"}, must(s.MessageIDs(t.Context(), "a_", 5))(t))
	})
}

func TestAMigrationIsBackedUpAndThenRefusedByOlderVersions(t *testing.T) {
	s, path := open(t)
	commit(t, s, func(c *Changes) { c.Sessions["s"] = session.State{Name: "s"} })
	if err := errors.Join(s.migrate(t.Context(), path, oneMigrationMore(t, forSQLite)), s.Close()); err != nil {
		t.Fatal(err)
	}

	before := must(os.ReadFile(path))(t)
	if _, err := Open(t.Context(), path); !errors.Is(err, ErrNewerStore) {
		t.Errorf("got %v, want ErrNewerStore", err)
	}
	if !bytes.Equal(before, must(os.ReadFile(path))(t)) {
		t.Error("the newer store was changed")
	}

	backups := must(filepath.Glob(filepath.Join(filepath.Dir(path), "*.bak")))(t)
	check(t, 1, len(backups))
	backup := must(Open(t.Context(), backups[0]))(t)
	defer backup.Close()
	check(t, 1, must(backup.CountSessions(t.Context(), true))(t))
}

func TestCommitsAreDurable(t *testing.T) {
	s, _ := open(t)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2"} {
		check(t, []string{want}, must(collect(t.Context(), s.writer, oneColumn[string], "PRAGMA "+pragma))(t))
	}
}

func oneMigrationMore(t *testing.T, words dialect) fs.FS {
	newer := fstest.MapFS{"09999_later.sql": {Data: []byte("-- +goose Up\nDELETE FROM sessions;\n")}}
	for _, entry := range must(fs.ReadDir(migrations(words), "."))(t) {
		newer[entry.Name()] = &fstest.MapFile{Data: must(fs.ReadFile(migrations(words), entry.Name()))(t)}
	}
	return newer
}

func TestTheLastBranchIsFoundBehindALongQueue(t *testing.T) {
	s, _ := open(t)
	commit(t, s, func(c *Changes) {
		for i := range int64(40) {
			m := message(drover.MessageID(fmt.Sprint("m", i)), i, "")
			if i < 3 { // They ended in the other order, and the first was set aside.
				m.Outcome, m.EndedAt = drover.OutcomeCompleted, new(now.Add(-time.Duration(i)))
				m.Branch = &drover.Branch{Name: []string{"aside", "own", "own"}[i], Head: string(m.ID)}
			}
			c.Messages[m.ID] = m
		}
	})
	check(t, "m1", must(s.LastBranch(t.Context(), "s", "own"))(t).Head)
	check(t, drover.Branch{}, must(s.LastBranch(t.Context(), "s", "none"))(t))
}
