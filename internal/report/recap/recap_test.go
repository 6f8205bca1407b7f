package recap_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/recap"
	"github.com/drover-sh/drover/internal/report/words"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/sys/assert"
)

var evening = time.Date(2027, 1, 4, 20, 0, 0, 0, time.UTC)

func hour(n int) time.Time { return evening.Add(time.Duration(n) * time.Hour) }

func commands(f recap.Facts) string {
	f.Since, f.Until = evening, hour(12)
	var all []string
	for _, need := range recap.Make(f).Needs {
		all = append(all, need.Command)
	}
	return strings.Join(all, "; ")
}

// stranded came after a message that failed.
func stranded(id drover.MessageID, sent int, changes ...func(*recap.Unrun)) recap.Unrun {
	m := drover.Message{
		ID: id, Session: "s", CreatedAt: hour(sent), EndedAt: new(hour(5)), Outcome: drover.OutcomeNotAdmitted, DispatchState: drover.DispatchRejected,
		AdmissionReason: drover.AdmissionAfterFailed, Rejection: &drover.Rejection{Kind: drover.RejectedCancelled},
	}
	u := recap.Unrun{Message: m, Last: m, HasSession: true}
	for _, change := range changes {
		change(&u)
	}
	return u
}

func TestWorkThatNeverRanIsANeedUntilAPersonDealsWithIt(t *testing.T) {
	later := func(origin drover.Origin, sent int) func(*recap.Unrun) {
		return func(u *recap.Unrun) { u.Later = []drover.Message{{Origin: origin, CreatedAt: hour(sent)}} }
	}
	old := func(u *recap.Unrun) { u.EndedAt = new(hour(-48)) }
	pastDeadline := func(u *recap.Unrun) { u.Outcome, u.AdmissionReason = drover.OutcomeHalted, "" }
	for name, c := range map[string]struct {
		unrun []recap.Unrun
		want  string
	}{
		"a chain, in order":         {[]recap.Unrun{stranded("b", 2), stranded("a", 1)}, "drover retry a; drover retry b"},
		"with work that was queued": {[]recap.Unrun{stranded("a", 1, later(drover.OriginPerson, 2))}, "drover retry a"},
		"with another's retry":      {[]recap.Unrun{stranded("a", 1, later(drover.OriginRetry, 6))}, "drover retry a"},
		"with new work":             {[]recap.Unrun{stranded("a", 1, later(drover.OriginPerson, 6))}, ""},
		"retried":                   {[]recap.Unrun{stranded("a", 1, func(u *recap.Unrun) { u.Last.RetriedAs = "b" })}, ""},
		"retried only by drover":    {[]recap.Unrun{stranded("a", 1, func(u *recap.Unrun) { u.RetriedAs, u.Last.ID = "b", "b" })}, "drover retry a"},
		"retried too soon":          {[]recap.Unrun{stranded("a", 1), stranded("b", 6, func(u *recap.Unrun) { u.RetryOf = "a" })}, "drover retry a"},
		"withdrawn":                 {[]recap.Unrun{stranded("a", 1, func(u *recap.Unrun) { u.AdmissionReason = "" })}, ""},
		"a schedule's":              {[]recap.Unrun{stranded("a", 1, func(u *recap.Unrun) { u.Schedule = "deps" })}, ""},
		"before the period":         {[]recap.Unrun{stranded("a", -50, old)}, "drover retry a"},
		"old, with no session":      {[]recap.Unrun{stranded("a", -50, old, func(u *recap.Unrun) { u.HasSession = false })}, ""},
		"past its deadline":         {[]recap.Unrun{stranded("a", 1, pastDeadline)}, "drover retry a"},
		"halted as it ran":          {[]recap.Unrun{stranded("a", 1, pastDeadline, func(u *recap.Unrun) { u.Last.DispatchState = drover.DispatchAccepted })}, ""},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, commands(recap.Facts{Unrun: c.unrun})) })
	}
}

func TestABudgetsHaltHasTheCommandThatRaisesIt(t *testing.T) {
	for want, breach := range map[string]budget.Breach{
		"drover resume s --max-cost 10":                       {Scope: budget.Message, Measure: budget.Cost, Limit: 5e6, Spent: 5e6},
		"drover resume s --budget-for session --max-tokens 4": {Scope: budget.Session, Measure: budget.Tokens, Limit: 2, Spent: 2},
		"drover resume s":                                     {Scope: budget.Day, Measure: budget.Cost},
	} {
		halted := drover.Message{
			Session: "s", Outcome: drover.OutcomeHalted, DispatchState: drover.DispatchAccepted,
			StopReasonID: new(drover.StopBudgetExceeded), Remedy: breach.Command("s"),
		}
		assert.Equal(t, want, recap.OfSession(drover.Session{Name: "s", State: drover.SessionHalted, Current: &halted})[0].Command)
	}
}

func TestTheHeadlineCountsWhatAPersonEndedApart(t *testing.T) {
	withdrawn := stranded("b", 1, func(u *recap.Unrun) { u.AdmissionReason = "" })
	r := recap.Make(recap.Facts{
		Ended:    []drover.Message{stranded("a", 1).Message, withdrawn.Message, {Outcome: drover.OutcomeStopped}},
		Outcomes: map[drover.Outcome]int{drover.OutcomeNotAdmitted: 2, drover.OutcomeStopped: 300},
	})
	assert.Equal(t, "1 failed · 301 stopped", words.Headline(r))
}

func TestAPausedScheduleIsSaidOnce(t *testing.T) {
	r := recap.Make(recap.Facts{
		Status: drover.Status{Warnings: []string{"It failed.", "The disk is full."}}, Schedules: []drover.Schedule{{Name: "deps", Reason: "It failed."}},
	})
	assert.Equal(t, []any{"It failed.", []string{"The disk is full."}}, []any{r.Needs[0].Text, r.Warnings})
}
