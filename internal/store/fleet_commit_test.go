package store

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// own commits without the fleet's lock.
func own(t *testing.T, s *Store, fill func(*Changes)) error {
	changes := NewChanges(now)
	changes.Tx = assert.Must(s.Begin(t.Context(), false))
	fill(changes)
	return s.Commit(t.Context(), changes)
}

func opening(name, host string) func(*Changes) {
	return func(c *Changes) { c.Sessions[name], c.Opened[name] = session.State{Name: name, Host: host}, true }
}

func TestAHostsOwnCommitIsOneRoundTripAndWaitsForNoLock(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	link, other := db.Link(t), db.join("b")
	s := db.joinAt("a", link.Address)
	defer assert.Must(other.Begin(t.Context(), true)).Rollback()
	trips := func(round, sessions int) int64 {
		before := link.Trips.Load()
		assert.NoError(t, own(t, s, func(c *Changes) {
			for i := range sessions {
				name, id := fmt.Sprint("s", i), drover.MessageID(fmt.Sprint(round, "-", i))
				c.Sessions[name], c.Opened[name], c.Messages[id] = session.State{Name: name, Host: "a"}, round == 0, message(id, 0, drover.OutcomeCompleted)
				c.Events = append(c.Events, drover.Event{Type: drover.EventDecision, Session: name})
			}
			c.Days[AccountDay{"acct", "2027-01-05"}] = budget.Spend{WorkMs: 1}
		}))
		return link.Trips.Load() - before
	}
	trips(0, 3)
	trips(1, 3) // The first two also prepare the statements.
	// One more is a look at a connection that has been idle for a second.
	if one, three := trips(2, 1), trips(3, 3); one > 2 || three > 2 {
		t.Errorf("one session takes %d round trips, and three take %d", one, three)
	}
	receipt, _ := verifiedTrail(t, s, "s0")
	assert.Equal(t, 4, receipt.Length)
}

func TestACommitWithoutTheLockIsRefusedUnlessItIsTheHostsAlone(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	b, a := db.join("b"), db.join("a")
	assert.NoError(t, errors.Join(own(t, a, opening("s", "a")), own(t, b, opening("theirs", "b")), own(t, a, func(c *Changes) { c.Messages["m"] = message("m", 0, "") })))
	follower := message("f", 0, "")
	follower.Session, follower.After, follower.Awaits = "theirs", "m", true
	commit(t, b, func(c *Changes) {
		c.Messages["f"], c.Contents["f"] = follower, Content{}
		c.Sessions["nobodys"] = session.State{Name: "nobodys"}
	})
	for what, c := range map[string]struct {
		want error
		fill func(*Changes)
	}{
		"a name that is taken":      {ErrStale, opening("theirs", "a")},
		"an id that is taken":       {ErrStale, func(c *Changes) { c.Messages["f"], c.Contents["f"] = message("f", 0, ""), Content{} }},
		"taking a session":          {ErrNeedsLock, func(c *Changes) { c.Sessions["nobodys"] = session.State{Name: "nobodys", Host: "a"} }},
		"a session that was pruned": {ErrNeedsLock, func(c *Changes) { c.Sessions["gone"] = session.State{Name: "gone", Host: "a"} }},
		"an end with a follower":    {ErrNeedsLock, func(c *Changes) { c.Messages["m"] = message("m", 0, drover.OutcomeCompleted) }},
		"a hold":                    {ErrNeedsLock, func(c *Changes) { c.Holds["acct"] = account.Holds{} }},
	} {
		if err := own(t, a, c.fill); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", what, err, c.want)
		}
	}

	// An answer is checked though it writes nothing, and the next try sees what has changed.
	assert.NoError(t, own(t, a, func(c *Changes) { c.Answers = true }))
	commit(t, b, func(c *Changes) { c.Holds["acct"] = account.Holds{Hold: account.Hold{Class: drover.FailureAuth}} })
	assert.Equal(t, true, errors.Is(own(t, a, func(c *Changes) { c.Answers = true }), ErrStale))
	assert.NoError(t, own(t, a, func(c *Changes) {
		c.Answers = true
		assert.Equal(t, true, c.Tx.Holds["acct"].Any())
	}))
}

func TestHostsThatSpendAtOnceGetExactlyTheBudget(t *testing.T) {
	t.Parallel()
	const limit = 25
	db := newDatabase(t)
	day, batch, call := AccountDay{"acct", "2999-01-05"}, TotalKey{budget.Batch, "b"}, budget.Spend{PerTool: map[string]int64{"fetch": 1}}
	limits := drover.Budget{PerTool: map[string]int64{"fetch": limit}}
	hosts := []*Store{db.join("a"), db.join("b"), db.join("c")}
	commit(t, hosts[0], func(c *Changes) { c.Totals[batch] = budget.Total{Name: "b", Limit: limits} })
	for what, charge := range map[string]func(*Changes) (allowed bool){
		"day": func(c *Changes) bool {
			c.DaysSeen[day], c.Days[day] = budget.Total{Limit: limits, Spent: c.Tx.Days[day]}, c.Tx.Days[day].Plus(call)
			return c.Tx.Days[day].PerTool["fetch"] < limit
		},
		"batch": func(c *Changes) bool {
			seen := assert.Must(c.Tx.Total(batch))
			c.TotalsSeen[batch], c.Totals[batch] = seen, budget.Totals{Batch: seen}.Plus(call).Batch
			return seen.Spent.PerTool["fetch"] < limit
		},
	} {
		var granted atomic.Int64
		var all sync.WaitGroup
		for _, s := range hosts {
			all.Go(func() {
				for allowed := true; allowed; {
					if err := own(t, s, func(c *Changes) { allowed = charge(c) }); errors.Is(err, ErrStale) {
						allowed = true
					} else if assert.NoError(t, err); allowed {
						granted.Add(1)
					}
				}
			})
		}
		if all.Wait(); granted.Load() != limit {
			t.Errorf("the %s allowed %d calls, want %d", what, granted.Load(), limit)
		}
	}
}

func TestWhatIsSpentWithoutABudgetCountsBeforeAndAfterItIsSettled(t *testing.T) {
	t.Parallel()
	db, day := newDatabase(t), AccountDay{"acct", "2999-01-05"}
	a, b := db.join("a"), db.join("b")
	for _, s := range []*Store{a, b, a} {
		commit(t, s, func(c *Changes) { c.Days[day] = budget.Spend{WorkMs: 1} })
	}
	for _, s := range []*Store{a, b, a} {
		assert.Equal(t, 3, assert.Must(a.SpentSince(t.Context(), day.Day))[day].WorkMs)
		assert.NoError(t, s.fleet().SettleDays(t.Context()))
	}
	assert.Equal(t, 0, rowCounts(t, a)["host_days"])
}

func TestACursorNeverPassesAnEventThatIsYetToCommit(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	s := db.join("a")
	slow := assert.Must(pgx.ConnectConfig(t.Context(), patient(s.fleet().config)))
	defer slow.Close(t.Context())
	assert.Must(slow.Exec(t.Context(), `BEGIN; SELECT append_event('slow', '', '{"text": "first"}', '', '')`))
	assert.NoError(t, own(t, s, func(c *Changes) { c.Events = []drover.Event{{Session: "quick", Text: "second"}} }))
	assert.Equal(t, 1, len(assert.Must(s.Events(t.Context(), EventFilter{Session: "quick"}, 9))))

	read := make(chan []drover.Event, 1)
	go func() { read <- assert.Must(s.Events(t.Context(), EventFilter{}, 9)) }()
	for len(read) == 0 && db.Count(db.name, `SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'`) == 0 {
		continue
	}
	assert.Must(slow.Exec(t.Context(), `COMMIT`))
	assert.Equal(t, []drover.Event{{Cursor: "1", Text: "first"}, {Cursor: "2", Session: "quick", Text: "second"}}, <-read)
}

func TestACommitThatWasReportedLostCannotArriveLater(t *testing.T) {
	t.Parallel()
	s := newDatabase(t).join("a")
	f := s.fleet()
	assert.Equal(t, 2, assert.Must(f.closeCommit(t.Context(), 1)))
	assert.Equal(t, 2, assert.Must(f.closeCommit(t.Context(), 1)))
	assert.Equal(t, true, errors.Is(own(t, s, opening("late", "a")), ErrFenced))
}

func TestPostgreSQLWritesTheSameTrailAsOneMachine(t *testing.T) {
	t.Parallel()
	s := newDatabase(t).join("a")
	var events []drover.Event
	for _, odd := range []string{"", "100%s %1$s %%", `"sequence":0,"prev_hash":"" \ "original_event_uid":"0"`, "é\u2028😀<&>\x00\x7f\xff"} {
		events = append(events, drover.Event{Type: drover.EventDecision, Time: now, Session: "s", Actor: drover.Actor(odd), Rule: odd, Text: odd, Tool: &drover.ToolCall{Name: odd}})
	}
	commit(t, s, func(c *Changes) { c.Events = events })
	var head audit.Head
	for i, line := range assert.Must(s.TrailLines(t.Context(), "s", 0, 9)) {
		events[i].Cursor = drover.Cursor(fmt.Sprint(i + 1))
		want, next, err := head.Append(events[i])
		assert.Equal(t, []any{want, nil}, []any{line, err})
		head = next
	}
	assert.Equal(t, head, assert.Must(s.TrailStanding(t.Context(), "s")).Head)
	assert.Equal(t, len(events), int(head.Length))
}

func TestAHostThatWaitsForAStalledOneKeepsItsLeaseAndItsReaders(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	s, ctx := db.join("a"), t.Context()
	stalled := assert.Must(pgx.ConnectConfig(ctx, patient(s.fleet().config)))
	defer stalled.Close(ctx)
	assert.Must(stalled.Exec(ctx, `BEGIN; SELECT append_event('slow', '', '{}', '', ''); INSERT INTO totals VALUES ('batch', 'b', '{}')`))
	var waiting sync.WaitGroup
	waiting.Go(func() {
		key := TotalKey{budget.Batch, "b"}
		assert.NoError(t, own(t, s, func(c *Changes) { opening("s", "a")(c); c.Totals[key] = budget.Total{Name: "b"} }))
	})
	for range 2 * fleetReaders {
		waiting.Go(func() { assert.Must(s.Events(ctx, EventFilter{}, 9)) })
	}
	for db.Count(db.name, `SELECT count(DISTINCT wait_event) FROM pg_stat_activity WHERE datname = current_database() AND wait_event IN ('PgSleep', 'transactionid')`) < 2 {
		continue
	}
	assert.Must(s.fleet().Renew(ctx, Profile{}))
	assert.Must(s.SessionsOn(ctx, "a"))
	assert.Must(stalled.Exec(ctx, `ROLLBACK`))
	waiting.Wait()
}

func TestABudgetThatWasMadeAgainIsNotTakenForTheSpentOne(t *testing.T) {
	t.Parallel()
	db, key := newDatabase(t), TotalKey{budget.Batch, "b"}
	s := db.join("a")
	commit(t, s, func(c *Changes) {
		c.Totals[key] = budget.Total{Name: "b", Limit: drover.Budget{WorkMs: 5}, Spent: budget.Spend{WorkMs: 5}}
	})
	look := func(c *Changes) { c.Answers, c.TotalsSeen[key] = true, assert.Must(c.Tx.Total(key)) }
	assert.NoError(t, own(t, s, look))
	db.Exec(db.name, `UPDATE totals SET record = (record::jsonb || '{"spent": {}}')::text`)
	assert.Equal(t, true, errors.Is(own(t, s, look), ErrStale))
	assert.NoError(t, own(t, s, look))
}
