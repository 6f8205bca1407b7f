package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const oneTarget = "notify.me = { kind = 'command', command = ['true'] }\n"

// posted checks the whole outbox, as "target: title".
func (r *rig) posted(want ...string) []drover.Delivery {
	r.Helper()
	deliveries, err := r.store.Deliveries(r.Context(), 100)
	r.settle(err)
	var got []string
	for _, d := range deliveries {
		got = append(got, d.Target+": "+d.Notification.Title)
	}
	assert.Equal(r, want, got)
	return deliveries
}

func TestAnOutcomeIsPostedOnceWhateverCameBefore(t *testing.T) {
	withRig(t, oneTarget+"notify.trouble = { kind = 'command', command = ['true'], on = 'failed' }", func(r *rig) {
		r.send("s", "m")
		r.fail("s", "529 Overloaded")
		r.after(firstBackoff)
		r.emit("s", agent.Receipt{})
		r.crash()
		r.after(time.Minute)
		r.posted()

		// A commit that fails posts nothing, and its second try posts once.
		r.store.full.Store(true)
		r.answer("s")
		r.store.full.Store(false)
		r.after(time.Second)
		r.send("s", "m")
		message := r.posted("me: s finished")[0].Notification.Message
		assert.Equal(r, []any{drover.MessageID("m"), "done"}, []any{message.ID, message.Text})
	})
}

func TestAnAnswerIsPostedWithoutTheEnvironmentsSecrets(t *testing.T) {
	withRig(t, oneTarget, func(r *rig) {
		r.send("s", "m", func(q *drover.Request) {
			q.Prompt, q.Caller.Env = "try hunter2hunter2", []string{"DB_PASS=hunter2hunter2"}
		})
		r.emit("s", agent.Receipt{}, agent.TurnEnded{Kind: recovery.Answered, Answer: "hunter2hunter2 works"})
		n := r.posted("me: s finished")[0].Notification
		assert.Equal(r, []string{"Task: try [$DB_PASS]\n> [$DB_PASS] works", "[$DB_PASS] works"}, []string{n.Text, n.Message.Text})
	})
}

func TestAnAccountsKeyFromAFileIsMaskedToo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	withRig(t, fmt.Sprintf(`accounts.paid.key_file = %q
		agents.c = { kind = "claude", account = "paid" }`, file), func(r *rig) {
		r.settle(os.WriteFile(file, []byte("hunter2hunter2\n"), 0o600))
		assert.Equal(r, "it is [$ACCOUNT_KEY]", r.Masked(drover.Message{Session: "s", Agent: "c", Text: "it is hunter2hunter2"}).Text)
	})
}

func TestWhatAPersonDidOrWasToldIsNotPosted(t *testing.T) {
	withRig(t, oneTarget, func(r *rig) {
		r.send("s", "superseded")
		r.fail("s", "529 Overloaded")
		r.send("s", "stopped", func(q *drover.Request) { q.IfBusy = drover.IfBusyFollowUp })
		r.send("s", "dropped", func(q *drover.Request) { q.IfBusy = drover.IfBusyDrop })
		r.send("s", "withdrawn")
		r.send("s", "empty", func(q *drover.Request) { q.Prompt = "" })
		_, err := r.Close(r.Context(), "s")
		r.settle(err)
		r.emit("s", agent.Receipt{}, agent.TurnEnded{Kind: recovery.Interrupted})
		r.send("s", "late")
		for _, id := range []string{"superseded", "stopped", "dropped", "withdrawn", "empty", "late"} {
			assert.Equal(r, false, r.message(id).Open())
		}
		r.posted()
	})
}

func TestAcceptedWorkThatNeverRunsIsPosted(t *testing.T) {
	withRig(t, oneTarget, func(r *rig) {
		r.send("s", "first", func(q *drover.Request) { q.SessionBudget.Tokens = 10 })
		r.send("s", "second")
		r.emit("s", agent.Receipt{}, agent.Spent{Tokens: 10})
		r.answer("s")
		assert.Equal(r, drover.OutcomeNotAdmitted, r.message("second").Outcome)

		r.agents.refusal.Store(&agent.StartError{Kind: drover.RejectedNotSignedIn})
		r.send("other", "third")
		r.posted("me: s finished", "me: s did not run", "me: Account a needs you", "me: other did not run")
	})
}

func TestAHeldAccountIsPostedOnce(t *testing.T) {
	withRig(t, oneTarget, func(r *rig) {
		r.send("x", "x1")
		r.send("x", "x2")
		r.send("y", "y1")
		r.fail("x", "API Error: 401 invalid x-api-key")
		r.fail("y", "API Error: 401 invalid x-api-key")
		failed := r.posted("me: Account a needs you", "me: x failed", "me: y failed")[1].Notification
		assert.Equal(r, true, strings.Contains(failed.Text, "paused with 1 message queued; `drover resume x`"))
	})
}

func TestAUsageLimitIsPostedOnceForItsAccount(t *testing.T) {
	withRig(t, oneTarget, func(r *rig) {
		r.send("x", "x1")
		r.send("y", "y1", onAgent("twin"))
		r.fail("x", limitFor2h)
		r.after(3 * time.Second)
		r.fail("y", limitFor2h)
		r.settle(r.ResumeAccount(r.Context(), "a"))
		r.fail("x", limitFor2h)
		r.posted("me: x waits: usage limit")

		// A hiccup after the reset is no long wait, and the next limit is one.
		r.after(2*time.Hour + 2*time.Minute)
		r.fail("x", "529 Overloaded")
		r.posted("me: x waits: usage limit")
		r.fail("y", limitFor2h)
		r.posted("me: x waits: usage limit", "me: y waits: usage limit")
	})
}

func TestShortWaitsThatAddUpArePostedOnce(t *testing.T) {
	withRig(t, oneTarget, func(r *rig) {
		fail := func(times int) {
			for range times {
				r.fail("s", "529 Overloaded")
				r.after(time.Until(*r.message("m").WaitingUntil) + time.Millisecond)
			}
		}
		r.send("s", "m")
		fail(6) // 5 s, 15 s, 45 s, 135 s and twice 5 min, with jitter: under 15 min.
		r.posted()
		fail(1)
		r.posted("me: s waits: overloaded")
		r.emit("s", agent.Receipt{})
		r.crash()
		r.after(6 * time.Minute)
		fail(2)
		r.posted("me: s waits: overloaded")

		// Work in between makes it another wait.
		r.emit("s", agent.Receipt{}, agent.ToolStarted{Call: drover.ToolCall{ID: "1", Kind: drover.ToolRead}})
		fail(2)
		r.posted("me: s waits: overloaded")
		fail(1)
		r.posted("me: s waits: overloaded", "me: s waits: overloaded")
	})
}
