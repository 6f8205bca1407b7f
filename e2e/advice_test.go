package e2e_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func (u *user) allNeeds() []drover.Need {
	u.Helper()
	return decode[drover.Recap](u.exits(0, "report", "--json")).Needs
}

// followsAdvice runs the command of the only need, which must work and clear it.
func (u *user) followsAdvice(kind drover.NeedKind) {
	u.Helper()
	var needs []drover.Need
	u.eventually(patience, "a need", func() bool { needs = u.allNeeds(); return len(needs) > 0 })
	assert.Equal(u, []any{1, kind}, []any{len(needs), needs[0].Kind})
	for command := range strings.SplitSeq(needs[0].Command, " && ") {
		u.exits(0, strings.Fields(command)[1:]...)
	}
	assert.Equal(u, false, slices.ContainsFunc(u.allNeeds(), func(need drover.Need) bool { return need.Message == needs[0].Message && need.Text == needs[0].Text }))
}

func TestEveryNeedsCommandWorksAndClearsIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings string
		cause    func(a *author)
		kind     drover.NeedKind
	}{
		"a failure, whose review never began": {"", func(a *author) { a.exits(1, "run", "--review", "!stop refusal") }, drover.NeedFailed},
		"a spent budget":                      {"", func(a *author) { a.exits(4, "run", "--max-tools", "1", "!tool read a\n!tool read b") }, drover.NeedHalted},
		"a spent day": {"budget.day.max_tokens = 5\n", func(a *author) {
			a.exits(0, "run", "!say Done.\n!usage 9 0.01")
			a.exits(3, "run", "more")
		}, drover.NeedFailed},
		"a session with no room left": {"", func(a *author) {
			a.exits(0, "run", "-s", "s", "--budget-for", "session", "--max-tokens", "5", "!say Done.\n!usage 9 0.01")
			a.exits(3, "run", "-s", "s", "more")
		}, drover.NeedFailed},
		"an attachment that cannot be read": {"", func(a *author) { a.exits(3, "run", "--attach", "gone", "look") }, drover.NeedFailed},
		"an approval":                       {"", func(a *author) { a.exits(0, "send", "--policy", "ask", "!tool execute make") }, drover.NeedApproval},
		"a removed file": {"", func(a *author) {
			a.write("notes", "mine")
			a.exits(0, "run", "!run rm notes")
		}, drover.NeedUndo},
		"a broken config": {"", func(a *author) {
			a.exits(0, "daemon", "start")
			a.configure("max_parallel = 'many'")
		}, drover.NeedConfig},
	} {
		t.Run(name, func(t *testing.T) {
			a := newWorker(t, c.settings)
			c.cause(a)
			a.followsAdvice(c.kind)
		})
	}
	t.Run("findings", func(t *testing.T) {
		a := newAuthor(t, cast{})
		a.review(1)
		a.followsAdvice(drover.NeedReview)
	})
	t.Run("a review with no verdict", func(t *testing.T) {
		a := newAuthor(t, cast{Reviewer: "once first || once second || gate third"})
		a.review(5)
		a.followsAdvice(drover.NeedReview)
	})
}

func TestAnyNeedCanBeDismissedAndANewTroubleIsANewNeed(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(1, "run", "-s", "s", "!stop refusal")
	u.exits(0, "dismiss", "s")
	u.exits(0, "daemon", "restart")
	assert.Equal(u, 0, len(u.allNeeds()))
	assert.Equal(u, drover.SessionPaused, u.session("status", "s").State)

	again := u.message(1, "run", "-s", "s", "!stop refusal")
	assert.Equal(u, 1, len(u.allNeeds()))
	u.exits(0, "dismiss", string(again.ID[:6]))
	assert.Equal(u, 0, len(u.allNeeds()))
	u.refuses(2, []string{"dismiss", "other"}, "Nothing about")
}

func TestAOneOffWhoseRetryCompletesIsDone(t *testing.T) {
	a := newWorker(t, "worktree.setup = 'test -e \"$HOME/deps\"'")
	a.exits(0, "schedule", "add", "once", "--at", "1s", "--worktree", "hello")
	schedules := func() []drover.Schedule { return decode[[]drover.Schedule](a.exits(0, "schedule", "list", "--json")) }
	a.eventually(patience, "the failure", func() bool { return schedules()[0].Paused })
	run := string(schedules()[0].Runs[0].Message)
	assert.NoError(a, os.WriteFile(filepath.Join(a.box.Home, "deps"), nil, 0o600))
	a.exits(0, "retry", run)
	a.exits(0, "wait", run)
	assert.Equal(a, 0, len(a.allNeeds()))
	a.eventually(patience, "the schedule's end", func() bool { return len(schedules()) == 0 })
}
