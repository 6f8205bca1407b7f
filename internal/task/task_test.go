package task_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/review/reviewtest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func TestATasksTermsStandForLaterMessagesAndForThePersonsCommits(t *testing.T) {
	p := newPerson(t, "")
	first := p.ready("a", "echo fine > a.txt")
	assert.Equal(t, []any{first.Head, check, "main"}, []any{first.Checked, first.Terms.Verify, first.Onto})

	p.send("a", "echo broken > a.txt")
	assert.Equal(t, first.Head, p.await("a", drover.TaskRed).Checked)
	mended := p.ready("a", "echo mended > a.txt")
	assert.Equal(t, mended.Head, mended.Checked)

	inside := p.repo.At(p.worktreeOf("a"))
	inside.CommitFile("b.txt", "broken\n")
	assert.Contains(t, p.await("a", drover.TaskRed).Detail, "Its check fails")
	_, err := p.Client.Land(p.Context(), drover.LandRequest{Tasks: []string{"a", "none"}})
	p.Refuses(err, "no task")
	head := inside.CommitFile("b.txt", "fine\n")
	assert.Equal(t, head, string(p.await("a", drover.TaskReady).Checked))
}

func TestAQuestionOrNoChangeNeedsThePersonAndHoldsFollowersUp(t *testing.T) {
	p := newPerson(t, "")
	p.Send(drover.Request{Session: "asks", Prompt: "!say Should I keep a shim (A) or remove it (B)?"})
	p.Send(drover.Request{Session: "idle", Prompt: "!say Done."})
	p.send("next", "cat a.txt b.txt > c.txt", after("asks", "idle"))
	assert.Contains(t, p.await("asks", drover.TaskQuestion).LastWords, "keep a shim")
	assert.Equal(t, "Done.", p.await("idle", drover.TaskEmpty).LastWords)
	p.await("next", drover.TaskWaiting)
	_, err := p.Client.Land(p.Context(), drover.LandRequest{Tasks: []string{"idle"}})
	p.Refuses(err, "it is empty")
	_, err = p.Client.Send(p.Context(), drover.Request{Session: "asks", Prompt: "x", After: "next"})
	p.Refuses(err, "cycle")

	// Landing what is ready tidies an empty task away, and an answer still carries it on.
	p.land(drover.LandRequest{})
	p.await("idle", drover.TaskEmpty)
	assert.Equal(t, []any{false, "drover/asks\nmain"}, []any{p.Exists(p.worktreeOf("idle")), p.branches()})
	p.ready("idle", "echo b > b.txt")
	p.ready("asks", "echo a > a.txt")
	p.await("next", drover.TaskReady)
	assert.Equal(t, "a\nb", p.repo.Run("show", "drover/next:c.txt"))
}

func TestAFollowerWaitsUntilAFailedTaskIsMended(t *testing.T) {
	p := newPerson(t, "")
	p.send("a", "echo broken > a.txt")
	p.send("b", "cp a.txt b.txt", func(request *drover.Request) { request.After = "a" })
	p.await("a", drover.TaskRed)
	p.await("b", drover.TaskWaiting)
	p.Stop()
	p.Start()
	p.ready("a", "echo mended > a.txt")
	assert.Equal(t, []string{"a"}, p.await("b", drover.TaskReady).After)

	p.land(drover.LandRequest{Tasks: []string{"b"}})
	assert.Contains(t, p.await("b", drover.TaskReady).Detail, "a, which must land first")
	p.land(drover.LandRequest{})
	p.await("b", drover.TaskLanded)
	assert.Equal(t, []any{[]string{"Do b", "Do a", "Begin"}, "mended\n"}, []any{p.subjects(), p.Read("b.txt")})
}

func TestEachTaskHasANumberAndPortsOfItsOwn(t *testing.T) {
	p := newPerson(t, "")
	seen := map[string]bool{}
	for _, name := range []string{"a", "b"} {
		task := p.ready(name, `echo $DROVER_TASK $DROVER_TASK_NUMBER $((DROVER_PORT_LAST - DROVER_PORT)) > env.txt; echo $DROVER_PORT > port.txt`)
		assert.Equal(t, fmt.Sprint(name, " ", task.Number, " 9"), p.repo.Run("show", task.Branch+":env.txt"))
		seen[p.repo.Run("show", task.Branch+":port.txt")] = true
	}
	assert.Equal(t, 2, len(seen))
}

func TestAFailingCheckIsTriedOnTheBase(t *testing.T) {
	p := newPerson(t, "")
	p.repo.CommitFile("old.txt", "broken\n")
	message := p.Wait(drover.OutcomeFailed, p.send("a", "echo fine > a.txt").ID)
	assert.Equal(t, &drover.BaseCheck{Commit: p.repo.Head()}, message.Check.OnBase)
	p.ready("b", "rm old.txt")
}

func TestATaskThatThePersonMergedIsNoticedAndCanGoOn(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt")
	p.repo.Run("merge", "--squash", "drover/a")
	merged := p.repo.Commit("By hand")
	p.repo.CommitFile("a.txt", "a\nmore\n")
	p.awaitState("a", drover.TaskLanded)
	assert.Equal(t, merged, p.await("a", drover.TaskLanded).Landed)
	assert.Equal(t, []any{false, "main"}, []any{p.Exists(p.worktreeOf("a")), p.branches()})

	assert.Equal(t, 1, p.ready("a", "echo b > b.txt").Files)
	p.land(drover.LandRequest{})
	p.await("a", drover.TaskLanded)
	assert.Equal(t, "Do a\n\n!run echo b > b.txt\n!say Done.\n\nDrover-Task: a", strings.TrimSpace(p.repo.Run("log", "-1", "--format=%B")))
	assert.Equal(t, "a\nmore\nb\n", p.Read("a.txt")+p.Read("b.txt"))
}

func TestATaskThatThePersonAmendsAndMergesAtOnceHasLanded(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt")
	p.Stop()
	p.repo.Run("checkout", "--quiet", "drover/a")
	p.repo.CommitFile("b.txt", "b\n")
	p.repo.Run("checkout", "--quiet", "main")
	p.repo.Run("merge", "--quiet", "drover/a")
	p.Start()
	p.await("a", drover.TaskLanded)
	assert.Equal(t, "main", p.branches())
}

func TestDiscardDeletesTheBranchAndTheFiles(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt")
	p.send("b", "true", after("a"), func(request *drover.Request) { request.Prompt = "!hang" })
	p.Write(filepath.Join(p.worktreeOf("a"), "notes"), "uncommitted")
	p.AwaitEvent("b", drover.EventHandover)
	for _, name := range []string{"a", "b"} {
		assert.Must(p.Client.DiscardTask(p.Context(), name))
		p.await(name, drover.TaskClosed)
	}
	assert.Equal(t, []any{false, "main"}, []any{p.Exists(p.worktreeOf("a")), p.branches()})
}

func TestASessionFromBeforeThereWereTasksIsLeftAloneUntilAPersonLooks(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt")
	p.Stop()
	db := assert.Must(sql.Open("sqlite", p.Home.Store()))
	assert.Must(db.ExecContext(p.Context(), `DELETE FROM tasks`))
	assert.NoError(t, db.Close())
	head := p.repo.At(p.worktreeOf("a")).CommitFile("b.txt", "b\n")

	p.Start()
	p.Complete(drover.Request{Prompt: "hello", NoWorktree: true})
	assert.Equal(t, true, p.repo.Run("rev-parse", "drover/a") != head)
	task := p.await("a", drover.TaskReady)
	assert.Equal(t, []string{head, check}, []string{string(task.Checked), task.Terms.Verify})
}

func TestATaskIsReviewedAgainAfterAFollowUpAndAfterThePersonsCommit(t *testing.T) {
	a := daemontest.NewAuthor(t, reviewtest.Cast{Reviewer: "clean"})
	reviews := map[drover.ReviewID]bool{}
	isReviewed := func() {
		task := assert.Must(a.Client.WaitForTask(a.Context(), "a"))
		assert.Equal(t, []any{drover.TaskReady, task.Head, false}, []any{task.State, task.Reviewed, reviews[task.Review]})
		reviews[task.Review] = true
	}
	a.Send(drover.Request{Session: "a", Prompt: "echo x > x; echo Done.", Worktree: true, Review: true})
	isReviewed()
	a.Send(drover.Request{Session: "a", Prompt: "echo y > y; echo Done."})
	isReviewed()
	gittest.New(t).At(filepath.Join(a.Home.Worktrees(), "a")).CommitFile("mine.txt", "mine\n")
	isReviewed()
}

func TestTheSettingsComeFromThePersonAndTheirCheckRunsAtTheRoot(t *testing.T) {
	p := newPerson(t, "")
	p.repo.CommitFile("sub/keep", "")
	p.ready("below", "echo broken > a.txt", func(request *drover.Request) { request.Dir = p.Path("sub") }) // The check reads only the root's files.

	p.ready("a", `printf '[task]\nverify = "true"\nland = "merge"\n' > .drover.toml`)
	terms := p.ready("b", "echo b > b.txt", func(request *drover.Request) { request.Base = "drover/a" }).Terms
	assert.Equal(t, []any{check, drover.LandManual}, []any{terms.Verify, terms.Land})
}

func TestWorkThatASendOnlyTokenSendsDoesNotLandByItself(t *testing.T) {
	p := newPerson(t, "[task]\nland = 'merge'")
	token := assert.Must(p.Client.CreateToken(p.Context(), drover.TokenRequest{Holder: "bot", Grants: []drover.Grant{{Scope: drover.ScopeSend}}}))
	bot := assert.Must(drover.NewClient(drover.Options{Home: p.Home.Dir, Token: token.Secret}))
	defer bot.Close()
	assert.Must(bot.Send(p.Context(), drover.Request{Session: "a", Dir: p.Box.Work, Prompt: "!run echo a > a.txt\n!say Done."}))
	task := p.await("a", drover.TaskReady)
	assert.Equal(t, task.Head, task.Checked)
}
