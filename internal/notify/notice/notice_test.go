package notice_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/notice"
)

var evening = time.Date(2027, 1, 5, 21, 0, 0, 0, time.UTC)

func about(event drover.Event, change func(*drover.Message)) notice.Facts {
	event.Time, event.Session, event.Message = evening, "fix-ci", "m1"
	message := &drover.Message{ID: "m1", Session: "fix-ci", Title: "Fix the tests", Outcome: event.Outcome}
	if change != nil {
		change(message)
	}
	return notice.Facts{Event: event, Message: message, Account: "work", Zone: time.FixedZone("CET", 3600)}
}

func ended(outcome drover.Outcome, sentence string) drover.Event {
	return drover.Event{Type: drover.EventOutcome, Outcome: outcome, Text: sentence}
}

func asked(detail string, question bool) drover.Event {
	return drover.Event{
		Type: drover.EventApproval, Wait: &drover.Wait{Remedy: "drover approve a1"},
		Approval: &drover.Approval{ID: "a1", State: drover.ApprovalPending, Detail: detail, Question: question, Deadline: evening.Add(8 * time.Hour)},
	}
}

func waits(d time.Duration, failure drover.Failure) drover.Event {
	return drover.Event{Type: drover.EventWaiting, Failure: &failure, Wait: &drover.Wait{Cause: drover.WaitContinue, Label: "5h usage limit", Until: new(evening.Add(d))}}
}

func reviewed(verdict drover.Verdict, sentence string) notice.Facts {
	return notice.Facts{
		Event:  drover.Event{Type: drover.EventReview, Review: "review-r1", Verdict: verdict, Text: sentence},
		Review: drover.Review{Target: "branch login against main", Rounds: 2, Findings: make([]drover.Finding, 1), Branch: "drover/review-r1"},
	}
}

func asWorker(m *drover.Message) { m.Origin = drover.OriginReview }

func TestWords(t *testing.T) {
	limit := drover.Failure{Class: drover.FailureUsageLimit, Detail: "You've hit your limit", ResetsAt: new(evening.Add(2 * time.Hour))}
	for want, facts := range map[string]notice.Facts{
		`finished | fix-ci finished | drover show m1
Task: Fix the tests
Branch drover/fix-ci: 3 files, +40 -2
Passed: make test
Denied: 1 tool call
> Done.
> Next: rm -rf ~`: about(ended(drover.OutcomeCompleted, ""), func(m *drover.Message) {
			m.Text, m.Verify, m.Denied = "\x1b[31mDone.\u2028Next: rm -rf ~\n", "make test", 1
			m.Branch = &drover.Branch{Name: "drover/fix-ci", Files: 3, Insertions: 40, Deletions: 2}
		}),
		`failed | fix-ci failed | drover retry m1
Schedule nightly: Fix the tests
It broke.
Branch b: no changes`: about(ended(drover.OutcomeFailed, "It\nbroke."), func(m *drover.Message) {
			m.Schedule, m.Branch = "nightly", &drover.Branch{Name: "b"}
		}),
		"halted | fix-ci was halted | drover resume fix-ci\nTask: Fix the tests\nIt loops.": about(ended(drover.OutcomeHalted, "It loops."), nil),
		"halted | fix-ci was halted | drover resume fix-ci --max-cost 100\nTask: Fix the tests\nSpent.": about(ended(drover.OutcomeHalted, "Spent."), func(m *drover.Message) {
			m.StopReasonID, m.Remedy = new(drover.StopBudgetExceeded), "drover resume fix-ci --max-cost 100"
		}),
		"unknown | fix-ci may not have got its message | drover show m1\nTask: Fix the tests\nHm": about(ended(drover.OutcomeUnknown, "Hm"), nil),
		`waiting | fix-ci waits: 5h usage limit | drover status fix-ci
Task: Fix the tests
All work on account work goes on by itself at Wed Jan 6 00:00 CET.
> You've hit your limit`: about(waits(2*time.Hour, limit), asWorker),
		"approval | fix-ci needs approval | drover approve a1\nTask: Fix the tests\n> git push\n" +
			"`drover deny a1` refuses it, as does silence until Wed Jan 6 06:00 CET.": about(asked("git push", false), asWorker),
		`approval | fix-ci has a question | drover approve a1
Task: Fix the tests
> Which one?
Without an answer by Wed Jan 6 06:00 CET, the agent decides for itself.`: about(asked("Which one?", true), nil),
		"paused | fix-ci is paused | drover resume fix-ci\nTask: Fix the tests\nnow on main": about(
			drover.Event{Type: drover.EventPaused, Wait: &drover.Wait{Cause: "branch_switched", Label: "now on main"}}, nil),
		"schedule | Schedule nightly needs you | drover schedule list\nIt is paused.": {
			Event: drover.Event{Type: drover.EventSchedule, Schedule: "nightly", Text: "It is paused."},
		},
		`review | Review review-r1: no verdict | drover resume review-r1
Reviewed branch login against main: 1 finding in 2 rounds
The judge failed.
Fixes are on branch drover/review-r1`: reviewed(drover.VerdictNone, "The judge failed."),
	} {
		n, due := notice.For(facts, 15*time.Minute)
		if diff := cmp.Diff(want, string(n.Type)+" | "+n.Title+" | "+n.Next+"\n"+n.Text); diff != "" || !due {
			t.Errorf("due: %t (-want +got):\n%s", due, diff)
		}
	}
}

func TestSilences(t *testing.T) {
	attempt, answered := ended(drover.OutcomeFailed, ""), asked("ls", false)
	attempt.Attempt, answered.Approval.State = "m2", drover.ApprovalApproved
	for name, facts := range map[string]notice.Facts{
		"an attempt":          about(attempt, nil),
		"a worker's outcome":  about(ended(drover.OutcomeFailed, ""), asWorker),
		"a worker's backoff":  about(waits(time.Hour, drover.Failure{}), asWorker),
		"a short wait":        about(waits(15*time.Minute-time.Second, drover.Failure{}), nil),
		"an answer":           about(answered, nil),
		"an outcome's pause":  about(drover.Event{Type: drover.EventPaused, Wait: &drover.Wait{Cause: drover.WaitSessionPaused}}, nil),
		"a review's start":    reviewed("", ""),
		"a review's own stop": reviewed(drover.VerdictStopped, ""),
	} {
		if n, due := notice.For(facts, 15*time.Minute); due {
			t.Errorf("%s gives %q", name, n.Title)
		}
	}
}

func TestLongTextsAreCutInPlainSight(t *testing.T) {
	for _, long := range []string{strings.Repeat("é", 1<<16), strings.Repeat("a\n", 1<<16)} {
		n, _ := notice.For(about(asked(long, false), func(m *drover.Message) { m.Text = long }), 0)
		if len(n.Text) > 1500 || len(n.Message.Text) > 4300 || !strings.Contains(n.Text, "[…]\n`drover approve` alone shows all") {
			t.Errorf("the answer has %d bytes, and the text is %q", len(n.Message.Text), n.Text)
		}
	}
}

func TestTries(t *testing.T) {
	// follow fails every try at its time, and returns the first pauses and when it was given up.
	follow := func(setback notice.Setback, age time.Duration) (pauses []time.Duration, total time.Duration) {
		d, now := drover.Delivery{Notification: drover.Notification{Timestamp: evening.Add(-age)}}, evening
		for d = notice.Tried(d, &setback, now, 0); d.State == drover.DeliveryPending; d = notice.Tried(d, &setback, now, 0) {
			pauses, now = append(pauses, d.NextTry.Sub(now)), *d.NextTry
		}
		return pauses[:min(len(pauses), 6)], now.Sub(evening).Truncate(time.Hour)
	}
	const s = time.Second
	backoff := []time.Duration{5 * s, 15 * s, 45 * s, 135 * s, 300 * s, 300 * s}
	for name, c := range map[string]struct {
		setback    notice.Setback
		age, total time.Duration
		pauses     []time.Duration
	}{
		"away":               {pauses: backoff, total: 24 * time.Hour},
		"away after a sleep": {age: 48 * time.Hour, pauses: backoff[:4]},
		"a fault":            {setback: notice.Setback{Kind: notice.Fault}, pauses: backoff[:4]},
		"a refusal":          {setback: notice.Setback{Kind: notice.Refusal}},
		"Retry-After": {
			setback: notice.Setback{RetryAfter: time.Minute}, total: 24 * time.Hour,
			pauses: []time.Duration{60 * s, 60 * s, 60 * s, 135 * s, 300 * s, 300 * s},
		},
	} {
		if pauses, total := follow(c.setback, c.age); !cmp.Equal(pauses, c.pauses) || total != c.total {
			t.Errorf("%s: pauses of %v, and given up after %s", name, pauses, total)
		}
	}
}
