package store

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// verifiedTrail returns a trail's receipt, and the journal's cursor of each line.
func verifiedTrail(t *testing.T, s *Store, name string) (drover.AuditReceipt, []drover.Cursor) {
	t.Helper()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signed := assert.Must(audit.Sign(assert.Must(s.TrailStanding(t.Context(), name)), now, key))
	lines := assert.Must(s.TrailLines(t.Context(), name, 0, math.MaxInt64))
	receipt := assert.Must(audit.Verify(strings.NewReader(strings.Join(lines, "\n")), string(signed.Raw), key.Public().(ed25519.PublicKey)))
	var cursors []drover.Cursor
	for _, line := range lines {
		var event struct {
			Metadata struct {
				Cursor drover.Cursor `json:"original_event_uid"`
			}
		}
		assert.Must(0, json.Unmarshal([]byte(line), &event))
		cursors = append(cursors, event.Metadata.Cursor)
	}
	return receipt, cursors
}

func TestEachSessionAndTheDaemonHaveAChain(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		state := session.State{Name: "s"}
		state.Spent.Usage = drover.Usage{Tokens: 7, CostMicroUSD: 8, ToolCalls: 9}
		for _, stop := range []drover.StopReason{drover.StopNormal, drover.StopBudgetExceeded} {
			commit(t, s, func(c *Changes) {
				c.Sessions["s"] = state
				c.Events = []drover.Event{
					{Type: drover.EventText, Session: "s"},
					{Type: drover.EventOutcome, Session: "s", StopReasonID: &stop},
					{Type: drover.EventAdmission, Session: "never-opened"},
					{Type: drover.EventToken, Rule: "created"},
					{Type: drover.EventResumed, Session: "s", Actor: audit.StopMark},
					{Type: drover.EventUsage, Session: "s"},
				}
			})
		}
		receipt, cursors := verifiedTrail(t, s, "s")
		assert.Equal(t, []drover.Cursor{"2", "5", "8", "11"}, cursors)
		assert.Equal(t, state.Spent.Usage, receipt.Totals)
		assert.Equal(t, new(drover.StopBudgetExceeded), receipt.StopReasonID)

		receipt, cursors = verifiedTrail(t, s, "never-opened")
		assert.Equal(t, []drover.Cursor{"3", "9"}, cursors)
		assert.Equal(t, nil, receipt.StopReasonID)
		_, cursors = verifiedTrail(t, s, "")
		assert.Equal(t, []drover.Cursor{"4", "10"}, cursors)
	})
}

func TestOnlyWhatExistsHasAnEmptyTrail(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		commit(t, s, func(c *Changes) { c.Sessions["old"] = session.State{Name: "old"} })
		for _, name := range []string{"", "old"} {
			receipt, _ := verifiedTrail(t, s, name)
			assert.Equal(t, 0, receipt.Length)
		}
		if _, err := s.TrailStanding(t.Context(), "other"); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAnEventThatCannotReachTheTrailIsNotJournaled(t *testing.T) {
	onBoth(t, func(t *testing.T, s *Store) {
		assert.Must(s.writer.ExecContext(t.Context(), `DROP TABLE trail`))
		changes := NewChanges(now)
		changes.Events = []drover.Event{{Type: drover.EventAdmission, Session: "s"}}
		if s.Commit(t.Context(), changes) == nil {
			t.Error("the commit went through")
		}
		assert.Equal(t, 0, len(assert.Must(s.Events(t.Context(), EventFilter{}, 10))))
	})
}
