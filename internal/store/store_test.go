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

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/admission"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

var now = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)

func open(t *testing.T) (*Store, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	s := assert.Must(Open(t.Context(), path))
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

		assert.Equal(t, []Session{{state, now}}, assert.Must(s.UnsettledSessions(ctx)))
		assert.Equal(t, 1, len(assert.Must(s.Overview(ctx, 0, false))))
		assert.Equal(t, 2, len(assert.Must(s.Overview(ctx, 5, false))))
		assert.Equal(t, []string{"s"}, assert.Must(s.SessionsWithContinues(ctx)))
		assert.Equal(t, done, assert.Must(s.Message(ctx, "d")))
		assert.Equal(t, 3, len(assert.Must(s.LatestMessages(ctx, "s", 3))))
		assert.Equal(t, content, assert.Must(s.Content(ctx, "a")))
		assert.Equal(t, "007", assert.Must(s.Content(ctx, "b")).Prompt)
		assert.Equal(t, map[string]account.Holds{"kept": hold}, assert.Must(s.Holds(ctx)))
		assert.Equal(t, settings, assert.Must(s.ContinueSettings(ctx)))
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
		assert.Equal(t, 0, assert.Must(s.CountSessions(t.Context(), true)))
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
			for page := assert.Must(s.Events(t.Context(), filter, 5)); len(page) > 0; page = assert.Must(s.Events(t.Context(), filter, 5)) {
				for _, event := range page {
					got, filter.After = got+event.Text, event.Cursor
				}
			}
			assert.Equal(t, "abcdefghijkl", got)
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
		assert.Equal(t, []string{"a_b", "a_bc"}, assert.Must(s.MessageIDs(t.Context(), "a_", 5)))
	})
}

func TestAMigrationIsBackedUpAndThenRefusedByOlderVersions(t *testing.T) {
	s, path := open(t)
	commit(t, s, func(c *Changes) { c.Sessions["s"] = session.State{Name: "s"} })
	if err := errors.Join(s.migrate(t.Context(), path, oneMigrationMore(forSQLite)), s.Close()); err != nil {
		t.Fatal(err)
	}

	before := assert.Must(os.ReadFile(path))
	if _, err := Open(t.Context(), path); !errors.Is(err, ErrNewerStore) {
		t.Errorf("got %v, want ErrNewerStore", err)
	}
	if !bytes.Equal(before, assert.Must(os.ReadFile(path))) {
		t.Error("the newer store was changed")
	}

	backups := assert.Must(filepath.Glob(filepath.Join(filepath.Dir(path), "*.bak")))
	assert.Equal(t, 1, len(backups))
	backup := assert.Must(Open(t.Context(), backups[0]))
	defer backup.Close()
	assert.Equal(t, 1, assert.Must(backup.CountSessions(t.Context(), true)))
}

func TestCommitsAreDurable(t *testing.T) {
	s, _ := open(t)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2"} {
		assert.Equal(t, []string{want}, assert.Must(collect(t.Context(), s.writer, oneColumn[string], "PRAGMA "+pragma)))
	}
}

func oneMigrationMore(words dialect) fs.FS {
	newer := fstest.MapFS{"09999_later.sql": {Data: []byte("-- +goose Up\nDELETE FROM sessions;\n")}}
	for _, entry := range assert.Must(fs.ReadDir(migrations(words), ".")) {
		newer[entry.Name()] = &fstest.MapFile{Data: assert.Must(fs.ReadFile(migrations(words), entry.Name()))}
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
	assert.Equal(t, "m1", assert.Must(s.LastBranch(t.Context(), "s", "own")).Head)
	assert.Equal(t, drover.Branch{}, assert.Must(s.LastBranch(t.Context(), "s", "none")))
}
