package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/notify/chat"
	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/rules/account"
	"github.com/drover-sh/drover/internal/rules/budget"
	"github.com/drover-sh/drover/internal/rules/session"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/task/issue/issuerules"
	"github.com/drover-sh/drover/internal/task/taskrules"
)

// furnish puts rows in every table that one machine has, by every way to write.
func furnish(t *testing.T, s *Store) {
	ctx := t.Context()
	for i, name := range []string{"a_b", "Zed", "gone", "été"} {
		fill(t, s, name, chat.ID(i+2))
	}
	commit(t, s, func(c *Changes) {
		follower, ended := message("f", 1, ""), message("e", 0, drover.OutcomeRejected)
		follower.After, follower.Awaits, ended.EndedAt, ended.Text = "m-a_b", true, &now, "nul \x00"
		c.Messages["f"], c.Messages["e"], c.Contents["f"] = follower, ended, Content{}
		c.Sessions["s"] = session.State{Name: "s", Continues: 1, Conversation: "talk", Queue: []*session.Message{follower}, Role: session.Role{Review: "rv-1"}}
		c.Holds["acct"], c.Settings = account.Holds{Hold: account.Hold{Class: drover.FailureAuth, Label: "nul \x00"}}, &drover.ContinueSettings{Limit: 3}
		c.Tokens["t"], c.Days[AccountDay{"acct", "2027-01-05"}] = drover.Token{ID: "t", CreatedAt: now, RevokedAt: &now}, budget.Spend{WorkMs: 1}
		c.Reviews["rv-1"], c.ReviewSpends["rv-1"] = reviewrules.State{ID: "rv-1"}, budget.Spend{WorkMs: 2}
		c.Reviews["rv-2"], c.Reviews["rv-3"] = reviewrules.State{ID: "rv-2", Phase: reviewrules.Over}, reviewrules.State{ID: "rv-3", Phase: reviewrules.Over}
		c.Schedules["nightly"] = &schedulerules.State{Name: "nightly", Request: &drover.Request{Prompt: "go"}}
		for _, id := range []drover.NotificationID{"n1", "n2", "n3", "n1"} {
			c.Outbox = append(c.Outbox, Letter{"phone", drover.Notification{ID: id, Timestamp: now}})
		}
		c.Outbox = append(c.Outbox, Letter{"pager", drover.Notification{ID: "n1", Timestamp: now}})
		c.Totals[TotalKey{budget.Batch, "b"}] = budget.Total{Name: "b", Limit: drover.Budget{Tokens: 5}}
		c.Tasks["s"] = taskrules.State{Task: drover.Task{Name: "s", State: drover.TaskReady}}
		c.Issues["é#1"], c.Issues["é#2"] = issuerules.State{Phase: issuerules.Watching, Task: "s"}, issuerules.State{Phase: issuerules.Over, Task: "gone"}
		c.Dismissals = []string{"digest"}
		c.Transitions, c.Windows = []session.Transition{{Session: "s", At: now}}, []AccountWindow{{"acct", drover.PlanWindow{Name: "5h"}}}
		c.Events = []drover.Event{{Type: drover.EventApproval, Session: "s", Approval: &drover.Approval{ID: "ask", State: drover.ApprovalPending}}}
	})
	place := chat.Place{ID: math.MaxInt64 - 1, Parent: 1}
	assert.Equal(t, nil, errors.Join(
		s.CommitChat(ctx, ChatChange{
			Receipt: 7, Told: "3", Watch: map[chat.ID]chat.ID{1: 2, 8: 9}, Posts: []chat.Post{{Place: place}, {Place: place, Text: "two"}},
			Places: []ChatPlace{{Place: place, Heard: 5}}, Asks: []ChatAsk{{"ask", place, 4}},
		}),
		s.CommitChat(ctx, ChatChange{Paid: 1, Unwatch: []chat.ID{8}, Places: []ChatPlace{{Place: place, Session: "s", Heard: 3, Posted: 6}}}),
		s.KeepDelivery(ctx, drover.Delivery{Target: "phone", State: drover.DeliverySent, EndedAt: &now, Notification: drover.Notification{ID: "n1"}}),
		s.KeepDelivery(ctx, drover.Delivery{Target: "phone", State: drover.DeliveryPending, NextTry: &now, Error: "no", Notification: drover.Notification{ID: "n2"}}),
		s.HurryDeliveries(ctx, "phone"), s.PruneDeliveries(ctx, now.Add(-time.Hour), 100),
	))
	assert.Equal(t, 1, assert.Must(s.AbandonDeliveries(ctx, "pager", now, "gone", now)))
	assert.Equal(t, true, assert.Must(s.PruneSession(ctx, PruneStep{Session: "gone", Rows: math.MaxInt32, At: now})))
	assert.Equal(t, true, assert.Must(s.PruneReview(ctx, drover.Event{Review: "rv-3", Time: now}, now.Add(time.Hour))))
}

// readings asks every question that both databases answer. The host is in no answer's JSON.
func readings(t *testing.T, s *Store) map[string]string {
	const all = math.MaxInt32
	before, after, thread := now.Add(-time.Hour), now.Add(time.Hour), chat.ID(math.MaxInt64-1)
	questions := map[string][][]any{
		"Session": {{"s"}, {"nul \x00"}, {"\xff"}}, "SessionAlone": {{"été"}}, "UnsettledSessions": {{}}, "SessionsOn": {{"nobody"}}, "InClones": {{"nobody"}},
		"Overview": {{0, false}, {all, true}}, "SessionsWithContinues": {{}}, "CountSessions": {{true}, {false}}, "SessionOn": {{"talk"}, {"\\"}},
		"Message": {{"e"}}, "LastAttempt": {{"e"}}, "MessageIDs": {{"m-", 9}, {"\x00", 9}}, "LatestMessages": {{"s", all}}, "Digest": {{"f"}}, "Content": {{"f"}, {"m-Zed"}},
		"Events": {{EventFilter{}, all}, {EventFilter{Session: "s", After: "5"}, 3}}, "EventsBefore": {{"Zed", "", 2}},
		"Holds": {{}}, "ContinueSettings": {{}}, "Tokens": {{}}, "Token": {{"t"}}, "TokenStands": {{"t"}, {"none"}}, "SpentSince": {{"2027-01-01"}}, "Census": {{}},
		"Approvals": {{"a", 9}}, "PendingApprovals": {{}}, "TrailStanding": {{"Zed"}, {""}}, "TrailLines": {{"Zed", 0, math.MaxInt64}},
		"Review": {{"rv-1"}}, "ReviewIDs": {{"rv", 9}}, "Reviews": {{time.Time{}, all}}, "ReviewSpent": {{"rv-1"}}, "ReviewsAround": {{after}},
		"Total": {{TotalKey{budget.Batch, "b"}}, {TotalKey{budget.Task, "b"}}},
		"Task":  {{"s"}}, "LiveTasks": {{}}, "Tasks": {{after}}, "TasksToObserve": {{"nobody"}},
		"Issue": {{"é#2"}, {"none"}}, "OpenIssues": {{}},
		"Schedule": {{"nightly"}}, "Schedules": {{}}, "ScheduleRequest": {{"nightly"}},
		"PendingTargets": {{}}, "NextDelivery": {{"phone"}}, "LastDelivery": {{"phone"}, {"pager"}}, "Deliveries": {{1}, {1000}},
		"ChatChannels": {{}}, "ChatTold": {{}}, "ChatReceipt": {{7}}, "ChatPlace": {{thread}}, "ChatThread": {{"s"}}, "NextChatPosts": {{}},
		"ChatAsks": {{"ask"}}, "ChatAsksBefore": {{thread, 5, 9}},
		"Tracks": {{TrackFilter{}, before}, {TrackFilter{Session: "s"}, after}, {TrackFilter{Review: "rv-1"}, before}},
		"Ended":  {{before, 9}}, "Unrun": {{before, 9}}, "Harmful": {{before, 9}}, "LeftOut": {{before, 9}}, "RefusedSince": {{before}}, "Dismissed": {{}}, "Outcomes": {{before}}, "PlanWindows": {{}},
		"OldNames": {{after}}, "LastEventTime": {{"s"}}, "Followers": {{before}}, "OpenFollowers": {{}}, "SessionOf": {{"f"}}, "CopiedAt": {{}},
		"LastBranch": {{"s", "drover/s"}},
	}
	others := []string{
		"Begin", "Commit", "CommitChat", "KeepDelivery", "HurryDeliveries", "PruneDeliveries", "AbandonDeliveries", "PruneSession", "PruneReview", // These write.
		"Claim", "Release", "Close", "Size", "Shrink", "Rewrite", "SkipCursors", "TakeOver", // These differ by database.
		"Placements", "StillUnplaced", "UnclosedOn", "SessionsOpenTo", // Only a fleet asks these.
	}
	answers := map[string]string{}
	for method, function := range reflect.ValueOf(s).Methods() {
		if questions[method.Name] == nil && !slices.Contains(others, method.Name) {
			t.Errorf("%s is not asked of both databases", method.Name)
		}
		for _, question := range questions[method.Name] {
			args := []reflect.Value{reflect.ValueOf(t.Context())}
			for i, arg := range question {
				args = append(args, reflect.ValueOf(arg).Convert(function.Type().In(i+1)))
			}
			answers[fmt.Sprintf("%s%q", method.Name, question)] = describe(t, function.Call(args))
		}
	}
	return answers
}

func describe(t *testing.T, results []reflect.Value) (words string) {
	for _, result := range results {
		if err, failed := result.Interface().(error); failed && !errors.Is(err, ErrNotFound) {
			t.Error(err)
		} else if failed || result.Kind() == reflect.Map {
			words += fmt.Sprint(result.Interface())
		} else if result.Kind() != reflect.Slice || result.Len() > 0 {
			words += string(assert.Must(json.Marshal(result.Interface())))
		}
	}
	return words
}

func TestBothDatabasesGiveTheSameAnswersAndSoDoesACopy(t *testing.T) {
	t.Parallel()
	db := newDatabase(t)
	alone, _ := open(t)
	shared := db.join("a")
	furnish(t, alone)
	furnish(t, shared)
	want := readings(t, alone)
	assert.Equal(t, want, readings(t, shared))

	_, err := shared.fleet().Import(t.Context(), alone, nil, Profile{})
	assert.Equal(t, true, errors.Is(err, ErrNotEmpty))
	db.name = db.NewDatabase()
	copied := db.open("b", db.Address)
	rows := assert.Must(copied.fleet().Import(t.Context(), alone, map[string][]byte{"audit": []byte("pem")}, Profile{}))
	assert.Equal(t, want, readings(t, copied))
	verifiedTrail(t, copied, "Zed")
	assert.Equal(t, "b", assert.Must(copied.Session(t.Context(), "s")).Host)
	assert.Equal(t, "b", assert.Must(copied.Review(t.Context(), "rv-1")).Host)
	assert.Equal(t, "pem", string(assert.Must(copied.fleet().SigningKey(t.Context(), "audit", []byte("other")))))
	assert.Equal(t, 1, rowCounts(t, copied)["followers"])
	for table, count := range rowCounts(t, alone) {
		ours := slices.Contains([]string{"goose_db_version", "sqlite_sequence", "hosts", "host_days", "placements", "followers", "orders", "duties", "signing_keys"}, table)
		if !ours && (count == 0 || rows[table] != int64(count)) {
			t.Errorf("%s has %d rows, and %d were copied", table, count, rows[table])
		}
	}
}
