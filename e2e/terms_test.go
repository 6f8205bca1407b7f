package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const addsABug = "echo BUG | tee -a app.txt"

// newTaskAuthor has a reviewed branch with no bug in it yet. Each answer costs a cent.
func newTaskAuthor(t *testing.T, roles cast) *author {
	a := newAuthor(t, roles)
	a.Repo.Run("reset", "--quiet", "--hard", "main")
	return a
}

func TestARetryKeepsTheTermsOfAMessageThatOpenedNoSession(t *testing.T) {
	a := newTaskAuthor(t, cast{})
	origin := a.Repo.Remote("origin")
	first := a.message(0, "send", "gate first; echo done")
	a.AwaitGate("first")
	a.exits(0, "cancel", string(first.ID))
	refused := a.message(3, "send", "-s", "w", "--after", string(first.ID), "--worktree", "--review", "--push", "--policy", "open",
		"--budget-for", "session", "--max-cost", "3", "--deadline", "8h", addsABug)

	a.OpenGate("first")
	a.exits(0, "retry", string(first.ID))
	a.exits(0, "retry", string(refused.ID))
	retry, session := a.message(0, "wait", string(refused.ID)), a.session("status", "w")
	assert.Equal(a, []any{"open", int64(3_000_000), refused.Deadline}, []any{session.Policy, session.Budget.CostMicroUSD, retry.Deadline})
	assert.Equal(a, retry.Branch.Head, origin.Run("rev-parse", "drover/w"))
	assert.Equal(a, 1, len(a.reviewFrom(0, "wait", string(retry.Review)).Findings))
}

func TestASessionThatAScheduleOpensKeepsItsPolicy(t *testing.T) {
	u := newScriptedUser(t)
	u.exits(0, "schedule", "add", "look", "--at", "1s", "-s", "s", "--policy", "read-only", "hello")
	u.eventually(patience, "the run", func() bool { return len(u.received()) > 0 })
	assert.Equal(u, "read-only", u.message(0, "run", "-s", "s", "more").Policy)
}

func TestAResumeKeepsTheDeadlineTheReviewAndTheFollowers(t *testing.T) {
	a := newTaskAuthor(t, cast{})
	a.write(filepath.Join(a.Stage, "script"), "# two-calls\nrun until test -e "+a.Stage+"/go; do sleep 0.02; done; echo BUG >> app.txt\nrun true\n"+
		"# its budget ran out\nsay Done.\n# *\nanswer sh "+a.Stage+"/play\n")
	first := a.message(0, "send", "-s", "w", "--worktree", "--review", "--deadline", "8h", "--max-tools", "1", "two-calls")
	second := a.message(0, "send", "--after", string(first.ID), "echo second")
	third := a.message(0, "send", "--after", string(second.ID), "cat app.txt")
	a.write(filepath.Join(a.Stage, "go"), "")
	a.exits(3, "wait", string(third.ID))

	a.exits(0, "resume", "w", "--max-tools", "9")
	assert.Equal(a, "one\nfine", a.message(0, "wait", string(third.ID)).Text)
	takenUp := a.message(0, "wait", string(first.ID))
	assert.Equal(a, first.Deadline, takenUp.Deadline)
	assert.Equal(a, drover.VerdictClean, a.reviewFrom(0, "show", string(takenUp.Review)).Verdict)
	var needs []string
	for _, need := range a.allNeeds() {
		needs = append(needs, need.Session+": "+need.Text)
	}
	assert.Equal(a, []string{second.Session + ": It changed nothing.", third.Session + ": It changed nothing."}, needs)
}

func TestAFollowerStartsFromTheReviewedWorkOfAllThatItComesAfter(t *testing.T) {
	a := newTaskAuthor(t, cast{Fixer: "gate fixer; fix"})
	reviewed := a.message(0, "send", "--worktree", "--review", addsABug)
	other := a.message(0, "run", "--worktree", "echo two | tee other.txt")
	follower := a.message(0, "send", "--after", string(reviewed.ID), "--after", string(other.ID), "cat app.txt other.txt")
	a.AwaitGate("fixer")
	assert.Equal(a, reviewed.ID, a.message(0, "show", string(follower.ID)).Wait.Behind)
	a.killDaemon()
	a.OpenGate("fixer")
	follower = a.message(0, "wait", string(follower.ID))
	assert.Equal(a, []any{"one\nfine\ntwo", 0}, []any{follower.Text, follower.Branch.Files})

	rival := a.message(0, "run", "--worktree", "echo three | tee other.txt")
	assert.Contains(a, string(a.message(3, "run", "--after", string(rival.ID), "--after", string(other.ID), "true").Reason), "conflict")
}

func TestABudgetAndADeadlineCoverTheReview(t *testing.T) {
	t.Parallel()
	t.Run("budget", func(t *testing.T) {
		a := newTaskAuthor(t, cast{})
		a.useCast("[review]\nangles = ['correctness', 'security', 'tests']\n")
		m := a.message(0, "send", "--worktree", "--review", "--max-cost", "0.02", addsABug)
		review := a.reviewFrom(4, "wait", string(m.Review))
		assert.Equal(a, int64(10_000), review.Usage.CostMicroUSD)
		a.exits(0, strings.Fields(a.needsOfKind(drover.NeedReview)[0].Command)[1:]...)
	})
	t.Run("deadline", func(t *testing.T) {
		a := newTaskAuthor(t, cast{Reviewer: "gate reviewer; clean"})
		m := a.message(0, "send", "--review", "--deadline", "10s", addsABug)
		assert.Contains(a, string(a.reviewFrom(4, "wait", string(m.Review)).Detail), "deadline")
		a.OpenGate("reviewer")
		a.exits(0, "resume", string(m.Review))
		a.exits(0, "wait", string(m.Review))
	})
}

func TestAReviewThatIsResumedWithoutAShellKeepsItsEnvironment(t *testing.T) {
	a := newAuthor(t, cast{Reviewer: "gate reviewer; clean"})
	a.exits(0, "daemon", "start")
	a.env = append(a.env, "NEEDED=yes")
	id := a.beginReview("--verify", `test -n "$NEEDED"`)
	a.AwaitGate("reviewer")
	a.exits(0, "stop", id)
	a.OpenGate("reviewer")
	client, err := drover.NewClient(drover.Options{Home: a.home})
	assert.NoError(a, err)
	defer client.Close()
	_, err = client.ResumeReview(t.Context(), drover.ReviewID(id), drover.Budget{})
	assert.NoError(a, err)
	a.exits(0, "wait", id)
	a.LeftNothingBut()
}

func TestAReviewMovesWithItsMessage(t *testing.T) {
	a := newTaskAuthor(t, cast{})
	a.write(filepath.Join(a.Stage, "script"), "# Another agent began\nrun "+addsABug+"\nsay Done.\n# *\nanswer sh "+a.Stage+"/play\n")
	limited := filepath.Join(a.Stage, "limited")
	a.write(limited, "# *\nlimit 5h\n")
	a.configure(a.read(filepath.Join(a.home, "config.toml")) + "[agents.spent]\nkind = 'acp'\ncommand = ['" + plainBinary() +
		"', 'scripted-agent', '--state', '" + filepath.Join(a.box.Home, "scripted") + "', '--script', '" + limited + "', '--ignore-steps']\n")
	m := a.message(0, "send", "-a", "spent", "-s", "w", "--worktree", "--review", addsABug)
	a.sees("w", "limit")
	a.exits(0, "retry", string(m.ID), "-a", "scripted")
	for _, worker := range a.reviewFrom(0, "wait", string(m.Review)).Workers {
		assert.Equal(a, "scripted", worker.Agent)
	}
}

func TestAnIDThatIsRepeatedWithOtherOptionsIsRefused(t *testing.T) {
	u := newScriptedUser(t)
	first := []string{"--id", "once", "--deadline", "8h", "--max-tools", "5", "hello"}
	u.exits(0, append([]string{"send"}, first...)...)
	u.exits(0, append([]string{"run"}, first...)...)
	u.refuses(3, []string{"send", "--id", "once", "--max-tools", "6", "hello"}, "other options (budget)")
	u.refuses(3, []string{"send", "--id", "once", "--deadline", "9h", "hello"}, "other options (deadline)")
}
