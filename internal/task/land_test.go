package task_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestConflictsAndClashesGoBackToTheirAgentsWhileTheOthersLand(t *testing.T) {
	p := newPerson(t, "")
	// The scripted agent obeys the steps in a prompt, and so mends nothing in a repair.
	p.send("first", "echo first > shared.txt")
	p.send("second", "echo second > shared.txt")
	p.send("left", "echo clash > left.txt")
	p.send("right", "echo clash > right.txt")
	p.send("plain", "echo plain > plain.txt")
	for _, name := range []string{"first", "second", "left", "right", "plain"} {
		p.await(name, drover.TaskReady)
	}
	var conflicts [][]string
	for _, task := range assert.Must(p.Client.Tasks(p.Context(), false)) {
		conflicts = append(conflicts, task.Conflicts)
	}
	assert.Equal(t, [][]string{{"second"}, {"first"}, nil, nil, nil}, conflicts)

	p.land(drover.LandRequest{})
	p.await("second", drover.TaskConflict)
	p.await("right", drover.TaskRed)
	for _, name := range []string{"first", "left", "plain"} {
		p.await(name, drover.TaskLanded)
	}
	assert.Equal(t, []string{"Do plain", "Do left", "Do first", "Begin"}, p.subjects())
	assert.Equal(t, "drover/right\ndrover/second\nmain", p.branches())
	assert.Contains(t, p.Read(filepath.Join(p.worktreeOf("second"), "shared.txt")), "<<<<<<<", "first", "second")
	assert.Equal(t, 1, len(p.repairs("second")))

	p.ready("second", "echo both > shared.txt")
	p.ready("right", "echo calm > right.txt")
	p.land(drover.LandRequest{})
	p.await("second", drover.TaskLanded)
	p.await("right", drover.TaskLanded)
	assert.Equal(t, []string{"both\n", "calm\n", "main", ""}, []string{p.Read("shared.txt"), p.Read("right.txt"), p.branches(), p.repo.Run("status", "--porcelain")})
	for _, dir := range []string{p.Home.Worktrees(), p.Home.Checks(), p.Home.TaskEnvironments()} {
		assert.Equal(t, 0, len(assert.Must(os.ReadDir(dir))))
	}
}

func TestUncommittedWorkInTheWayIsNamedAndLeftAlone(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > shared.txt")
	p.ready("b", "echo b > b.txt")
	p.Write("shared.txt", "mine\n")
	p.land(drover.LandRequest{})
	assert.Contains(t, p.await("a", drover.TaskLanding).Detail, "shared.txt")
	p.await("b", drover.TaskLanded)
	assert.Equal(t, "mine\n", p.Read("shared.txt"))

	p.repo.Run("checkout", "shared.txt")
	p.awaitState("a", drover.TaskLanded)
	assert.Equal(t, "a\n", p.Read("shared.txt"))
}

func TestARedTargetTakesNothingAndBlamesNoTask(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt")
	red := p.repo.CommitFile("theirs.txt", "broken\n")
	p.land(drover.LandRequest{})
	assert.Contains(t, p.await("a", drover.TaskReady).Detail, "fails on main itself")
	assert.Equal(t, []any{red, 0}, []any{p.repo.Head(), len(p.repairs("a"))})
}

func TestTasksLandByThemselvesInOrder(t *testing.T) {
	p := newPerson(t, "[task]\nland = 'merge'")
	p.send("a", "echo a > shared.txt")
	p.send("b", "echo b > shared.txt", after("a"), func(request *drover.Request) { request.Strategy = drover.StrategyRebase })
	p.await("b", drover.TaskLanded)
	assert.Equal(t, []any{[]string{"Do b", "Do a", "Begin"}, "b\n"}, []any{p.subjects(), p.Read("shared.txt")})
}

func TestAPushIsRebuiltOnWhatOthersHavePushed(t *testing.T) {
	p := newPerson(t, "")
	origin := p.repo.Remote("origin")
	p.repo.Run("push", "--quiet", "--set-upstream", "origin", "main")
	p.ready("a", "echo a > a.txt")
	colleague := origin.Clone()
	theirs := colleague.CommitFile("theirs.txt", "theirs\n")
	colleague.Run("push", "--quiet")
	mine := p.repo.CommitFile("mine.txt", "mine\n")

	p.land(drover.LandRequest{Push: true})
	landed := p.await("a", drover.TaskLanded).Landed
	assert.Equal(t, []string{landed, landed}, []string{p.repo.Head(), origin.Run("rev-parse", "main")})
	assert.Contains(t, p.repo.Run("rev-list", "main"), theirs, mine)
}

func TestUndoRevertsALandedTaskIfTheResultPasses(t *testing.T) {
	p := newPerson(t, "")
	p.send("a", "echo a > a.txt", func(request *drover.Request) { request.Verify = "test -f a.txt" })
	p.ready("b", "echo b > b.txt", after("a"))
	p.ready("c", "echo c > shared.txt")
	p.land(drover.LandRequest{})
	p.await("b", drover.TaskLanded)
	p.await("c", drover.TaskLanded)

	assert.Equal(t, []string{"b"}, assert.Must(p.Client.UndoTask(p.Context(), "a", drover.TaskUndoRequest{})).BuiltOn)
	p.await("a", drover.TaskUndone)
	assert.Equal(t, []any{`Revert "Do a"`, false, true}, []any{p.subjects()[0], p.Exists("a.txt"), p.Exists("b.txt")})

	head := p.repo.CommitFile("shared.txt", "later\n")
	assert.Must(p.Client.UndoTask(p.Context(), "c", drover.TaskUndoRequest{}))
	assert.Contains(t, p.await("c", drover.TaskLanded).Detail, "not undone", "shared.txt")
	assert.Equal(t, head, p.repo.Head())
}

func TestATaskThatHasNotFinishedItsFirstWorkLandsOnceItIsReady(t *testing.T) {
	p := newPerson(t, "")
	p.Send(drover.Request{Session: "first", Prompt: "Do first\n!run echo first > first.txt\n!await " + filepath.Join(p.Box.Work, ".git", "go") + "\n!say Done."})
	p.send("second", "echo second > second.txt", after("first"))
	p.land(drover.LandRequest{Tasks: []string{"first", "second"}})
	p.repo.Write(".git/go", "")
	p.await("first", drover.TaskLanded)
	p.await("second", drover.TaskLanded)
	assert.Equal(t, []string{"Do second", "Do first", "Begin"}, p.subjects())
}

func TestATaskFromADetachedHeadAsksWhereItLands(t *testing.T) {
	p := newPerson(t, "")
	p.repo.Run("checkout", "--quiet", "--detach")
	task := p.ready("loose", "echo loose > loose.txt", func(request *drover.Request) { request.Land = drover.LandMerge })
	assert.Equal(t, "drover land loose --onto BRANCH", string(task.Command))
	p.land(drover.LandRequest{Tasks: []string{"loose"}, Onto: "main"})
	p.await("loose", drover.TaskLanded)
	assert.Equal(t, "Do loose", p.repo.Run("log", "-1", "--format=%s", "main"))
}

func TestHalvingDoesNotLandWhatFailedATasksOwnCheck(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt", func(request *drover.Request) { request.Verify = "test ! -f b.txt" })
	p.ready("b", "echo b > b.txt")
	p.land(drover.LandRequest{})
	p.await("a", drover.TaskLanded)
	p.await("b", drover.TaskRed)
	assert.Equal(t, []string{"Do a", "Begin"}, p.subjects())
}

func TestALandingWaitsForThePersonsRebase(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt")
	p.repo.CommitFile("mine.txt", "mine\n")
	p.repo.Run("-c", "sequence.editor=echo break >>", "rebase", "--quiet", "--interactive", "HEAD~")
	p.land(drover.LandRequest{})
	assert.Contains(t, p.await("a", drover.TaskLanding).Detail, "rebase")
	p.repo.Run("rebase", "--continue")
	p.awaitState("a", drover.TaskLanded)
}

func TestWorkThatWasPushedJustAsThePersonCommittedIsNotMergedAgain(t *testing.T) {
	p := newPerson(t, "")
	remote := p.repo.Remote("origin")
	remote.Write("hooks/post-receive", "#!/bin/sh\nrm $0; unset GIT_DIR; cd "+p.repo.Dir+"\ntouch mine; git add mine; git -c user.name=P -c user.email=p@example.com commit -qm Mine\n")
	p.ready("first", "echo first > shared.txt")
	p.ready("second", "echo second > shared.txt", after("first"))
	p.land(drover.LandRequest{Push: true})
	for _, name := range []string{"first", "second"} {
		assert.Equal(t, p.await(name, drover.TaskLanded).Landed, p.repo.Run("log", "--format=%H", "--grep=Drover-Task: "+name))
		assert.Equal(t, 0, len(p.repairs(name)))
	}
	assert.Equal(t, []string{"second\n", "", p.repo.Head()}, []string{p.Read("shared.txt"), p.Read("mine"), remote.Run("rev-parse", "main")})
}

func TestAFollowerOfAClosedTaskLandsOnlyIfItIsNamed(t *testing.T) {
	p := newPerson(t, "")
	p.send("a", "echo a > a.txt")
	p.ready("b", "echo b > b.txt", after("a"))
	assert.Must(p.Client.DiscardTask(p.Context(), "a"))
	p.await("a", drover.TaskClosed)
	p.land(drover.LandRequest{})
	assert.Contains(t, p.await("b", drover.TaskReady).Detail, "builds on a")
	p.land(drover.LandRequest{Tasks: []string{"b"}})
	p.await("b", drover.TaskLanded)
	assert.Equal(t, []bool{false, true}, []bool{p.Exists("a.txt"), p.Exists("b.txt")})
}

func TestALandedCommitHoldsNoSecretOfItsSenders(t *testing.T) {
	p := newPerson(t, "")
	p.ready("a", "echo a > a.txt", func(request *drover.Request) {
		request.Prompt = "Use it\nIt is hunter-two-hunter\n" + request.Prompt
		request.Caller = &drover.Caller{Dir: p.Box.Work, Env: append(slices.Clip(p.Env), "DB_PASSWORD=hunter-two-hunter")}
	})
	p.land(drover.LandRequest{})
	p.await("a", drover.TaskLanded)
	assert.Contains(t, p.repo.Run("log", "-1", "--format=%B"), "Use it\n\nIt is [$DB_PASSWORD]")
}
