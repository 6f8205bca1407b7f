package cluster_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/review/reviewtest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// A team has a fleet whose agents play a review's cast, and run any other prompt as sh.
type team struct {
	*reviewtest.Scene
	a, b   *daemontest.Machine
	origin *gittest.Repo
}

func newTeam(t *testing.T) *team {
	hosts := newFleet(t, "", "a", "b")
	m := &team{Scene: reviewtest.NewScene(t, hosts[0].Box, hosts[0].Home.Dir), a: hosts[0], b: hosts[1]}
	m.Recast(reviewtest.Cast{})
	for _, host := range hosts {
		host.Configure("continue.first_delay = '10ms'\n[review]\nangles = ['correctness']", "--script", m.Script(), "--ignore-steps")
		host.Write(filepath.Join(host.Box.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")
	}
	m.Repo.Run("switch", "--quiet", "main")
	m.Repo.CommitFile(".drover.toml", fmt.Sprintf("[task]\nverify = 'touch %s/trusted'\n", m.Stage))
	m.origin = m.Repo.Remote("origin")
	return m
}

func (m *team) task(name, host, prompt string) drover.Request {
	request := drover.Request{Session: name, Repo: m.origin.Dir, Prompt: prompt + "; echo Done."}
	if host != "" {
		request.Labels = drover.Labels{"host": host}
	}
	return request
}

func (m *team) await(name string, want drover.TaskState) drover.Task {
	m.a.Helper()
	task := assert.Must(m.a.Client.WaitForTask(m.a.Context(), name))
	if task.State != want {
		m.a.Fatalf("want the state %s of %+v", want, task)
	}
	return task
}

func (m *team) files(branch string) string {
	return strings.Join(strings.Fields(m.origin.Run("ls-tree", "--name-only", branch)), " ")
}

func TestTasksInClonesAreReviewedAndLandOnTheRemoteFromAnyHost(t *testing.T) {
	m := newTeam(t)
	a, ctx := m.a, m.a.Context()
	buggy := m.task("buggy", "b", "echo BUG >> app.txt")
	buggy.Review, buggy.Push, buggy.Verify = true, true, "test -e app.txt"
	first := a.Send(buggy)
	a.Send(drover.Request{Session: "next", After: first.ID, Prompt: "cp app.txt copy.txt; echo Done."})
	a.Send(m.task("plain", "a", "touch plain.txt"))

	task := m.await("buggy", drover.TaskReady)
	assert.Equal(t, []string{"main", string(task.Head), string(task.Head), "one\nfine"},
		[]string{task.Onto, string(task.Reviewed), m.origin.Run("rev-parse", "drover/buggy"), m.origin.Run("show", "drover/buggy:app.txt")})
	if patch := assert.Must(a.Client.DiffSession(ctx, "buggy", false)).Patch; strings.Contains(patch, "BUG") || !strings.Contains(patch, "+fine") {
		t.Errorf("the diff lacks the review's fix:\n%s", patch)
	}
	assert.Equal(t, "main", m.await("next", drover.TaskReady).Onto)
	m.await("plain", drover.TaskReady)

	m.Repo.CommitFile("theirs.txt", "")
	m.Repo.Run("push", "--quiet")
	assert.Equal(t, 3, len(assert.Must(a.Client.Land(ctx, drover.LandRequest{Ready: true}))))
	for _, name := range []string{"buggy", "next", "plain"} {
		m.await(name, drover.TaskLanded)
	}
	assert.Equal(t, []any{".drover.toml app.txt copy.txt plain.txt theirs.txt", "one\nfine", false},
		[]any{m.files("main"), m.origin.Run("show", "main:copy.txt"), a.Exists(filepath.Join(m.Stage, "trusted"))})

	// An undo needs the clone again.
	assert.Equal(t, 0, len(assert.Must(m.b.Client.Prune(ctx, drover.PruneRequest{OlderThan: "1h"})).Clones))
	assert.NoError(t, os.RemoveAll(m.b.Home.Clones()))
	assert.Must(a.Client.UndoTask(ctx, "next", drover.TaskUndoRequest{}))
	m.await("next", drover.TaskUndone)
	assert.Equal(t, ".drover.toml app.txt plain.txt theirs.txt", m.files("main"))
}

func TestAPushedTaskOutlivesItsHost(t *testing.T) {
	m := newTeam(t)
	a, b, ctx := m.a, m.b, m.a.Context()
	m.Repo.At(m.Stage).Write("script", "# *\nsay On it.\nanswer sh "+m.Stage+"/play\n") // A word shows that a prompt has arrived.
	assert.Must(a.Client.DrainHost(ctx, "a"))
	for _, name := range []string{"idle", "busy", "unpushed"} {
		request := m.task(name, "", "touch "+name+".txt")
		request.Push = name != "unpushed"
		b.Send(request)
		m.await(name, drover.TaskReady)
	}
	// The steps that come before a continue's prompt are words, which sh would not know.
	m.Repo.At(m.Stage).Write("play", fmt.Sprintf(`if grep -q 'is gone'; then test -e busy.txt && touch second.txt && echo Done.; else touch lost.txt %s/at-work; sleep 600; fi`, m.Stage))
	cutOff := a.Send(drover.Request{Session: "busy", Prompt: "Go on."})
	m.AwaitGate("work")
	for event, err := range a.Client.Events(ctx, drover.EventQuery{Message: cutOff.ID, Follow: true}) {
		if assert.NoError(t, err); event.DispatchState == drover.DispatchAccepted {
			break
		}
	}
	b.Stop()
	assert.Must(a.Client.ResumeHost(ctx, "a"))
	assert.Must(a.Client.RetireHost(ctx, "b"))

	assert.Equal(t, "a", a.Wait(drover.OutcomeCompleted, cutOff.ID).Host)
	assert.Equal(t, ".drover.toml app.txt busy.txt second.txt", m.files("drover/busy"))
	for event, err := range a.Client.Events(ctx, drover.EventQuery{Session: "idle", Follow: true}) {
		if assert.NoError(t, err); strings.Contains(event.Text, "has taken the task over") {
			break
		}
	}
	assert.Must(a.Client.Land(ctx, drover.LandRequest{Tasks: []string{"idle", "busy"}}))
	m.await("idle", drover.TaskLanded)
	m.await("busy", drover.TaskLanded)
	assert.Equal(t, ".drover.toml app.txt busy.txt idle.txt second.txt", m.files("main"))
	assert.Equal(t, drover.SessionClosed, assert.Must(a.Client.Session(ctx, "unpushed")).State)
	m.await("unpushed", drover.TaskClosed)
}

func TestARetiredHostsTasksLoseNothingInSilence(t *testing.T) {
	m := newTeam(t)
	a, b, ctx := m.a, m.b, m.a.Context()
	assert.Must(a.Client.DrainHost(ctx, "a"))
	landed, lost, checked := m.task("landed", "", "touch landed.txt"), m.task("lost", "", "touch lost.txt"), m.task("checked", "", "touch checked.txt")
	landed.Land, lost.Push = drover.LandMerge, true
	b.Send(landed)
	b.Send(lost)
	m.await("landed", drover.TaskLanded)
	m.await("lost", drover.TaskReady)
	m.origin.Run("branch", "--delete", "--force", "drover/lost")
	// This one has committed nothing yet, and has never been told of its target.
	checked.Push, checked.Land = true, drover.LandMerge
	checked.Verify = fmt.Sprintf("test -e %[1]s/at-check || { touch %[1]s/at-check; sleep 600; }", m.Stage)
	b.Send(checked)
	m.AwaitGate("check")
	m.Repo.At(m.Stage).Write("play", `grep -q 'touch checked.txt' && touch checked.txt; echo Done.`)
	b.Stop()
	assert.Must(a.Client.ResumeHost(ctx, "a"))
	assert.Must(a.Client.RetireHost(ctx, "b"))

	m.await("checked", drover.TaskLanded)
	for event, err := range a.Client.Events(ctx, drover.EventQuery{Session: "lost", Follow: true}) {
		if assert.NoError(t, err); event.Task != nil && event.Task.State == drover.TaskFailed {
			assert.Equal(t, true, strings.Contains(event.Task.Detail, "lost with host b"))
			break
		}
	}
	a.Send(drover.Request{Session: "next", AfterTasks: []string{"landed"}, Prompt: "Go on."})
	m.await("next", drover.TaskEmpty)
	assert.Equal(t, ".drover.toml app.txt checked.txt landed.txt", m.files("main"))
}

func TestAChainAcrossHostsLandsInOneRequest(t *testing.T) {
	m := newTeam(t)
	a, ctx := m.a, m.a.Context()
	// An earlier task of that name has left its branch on the remote.
	m.Repo.Branch("drover/far")
	m.Repo.CommitFile("old.txt", "")
	m.Repo.Run("push", "--quiet", "origin", "drover/far")
	for name, host := range map[string]string{"far": "b", "near": "a"} {
		request := m.task(name, host, "touch "+name+".txt")
		request.Push = true
		a.Send(request)
	}
	assert.Equal(t, "drover/far-2", m.await("far", drover.TaskReady).Branch)
	a.Send(drover.Request{Session: "both", AfterTasks: []string{"far", "near"}, Prompt: "cat far.txt near.txt > both.txt; echo Done."})
	m.await("both", drover.TaskReady)
	assert.Must(a.Client.Land(ctx, drover.LandRequest{Ready: true}))
	m.await("both", drover.TaskLanded)
	assert.Equal(t, ".drover.toml app.txt both.txt far.txt near.txt", m.files("main"))

	// Work that starts from such a branch goes on there.
	m.origin.Run("branch", "drover/again", "drover/far")
	again := m.task("again", "a", "touch again.txt")
	again.Ref, again.Push = "drover/again", true
	a.Wait(drover.OutcomeCompleted, a.Send(again).ID)
	assert.Equal(t, ".drover.toml again.txt app.txt old.txt", m.files("drover/again"))
}

func TestACloneGoesOnceNothingNeedsItAndItHoldsNoWork(t *testing.T) {
	m := newTeam(t)
	a, ctx := m.a, m.a.Context()
	pruned := func() int { return len(assert.Must(a.Client.Prune(ctx, drover.PruneRequest{OlderThan: "1ms"})).Clones) }
	a.Send(m.task("kept", "a", "touch kept.txt"))
	m.await("kept", drover.TaskReady)
	assert.Equal(t, 0, pruned())
	clone := assert.Must(a.Client.CloseSession(ctx, "kept")).Worktree.From
	m.await("kept", drover.TaskClosed)
	assert.Equal(t, 0, pruned())
	m.Repo.At(clone).Run("push", "--quiet", "origin", "drover/kept")
	assert.Equal(t, []any{1, false}, []any{pruned(), a.Exists(clone)})
}

func TestATaskThatNoHostTakesIsListedAndFails(t *testing.T) {
	m := newTeam(t)
	a, ctx := m.a, m.a.Context()
	states := func() (states []drover.TaskState) {
		for _, task := range assert.Must(a.Client.Tasks(ctx, false)) {
			states = append(states, task.State)
		}
		return states
	}
	assert.Must(a.Client.DrainHost(ctx, "b"))
	a.Send(m.task("late", "b", "touch late.txt"))
	assert.Equal(t, []drover.TaskState{drover.TaskWaiting}, states())
	assert.Must(a.Client.ResumeHost(ctx, "b"))
	m.await("late", drover.TaskReady)

	m.b.Stop()
	never := a.Send(m.task("never", "b", "touch never.txt"))
	assert.Must(a.Client.RetireHost(ctx, "b"))
	assert.Equal(t, "drover retry "+string(never.ID), string(m.await("never", drover.TaskFailed).Command))
	assert.Equal(t, []drover.TaskState{drover.TaskClosed, drover.TaskFailed}, states())
	assert.Must(a.Client.CloseSession(ctx, "never"))
	m.await("never", drover.TaskClosed)
}

func TestAnIdleTaskClosesOnceNoHostIsLeftForIt(t *testing.T) {
	m := newTeam(t)
	a, ctx := m.a, m.a.Context()
	assert.Must(a.Client.DrainHost(ctx, "a"))
	idle := m.task("idle", "", "touch idle.txt")
	idle.Push = true
	m.b.Send(idle)
	m.await("idle", drover.TaskReady)

	// The task waits for the host that is draining, and then only one without its agent is left.
	c := daemontest.New(t)
	c.Fleet = a.Fleet
	c.Fleet.Name = "c"
	c.Write(c.Home.Config, "keep_awake = false\n")
	c.Start()
	m.b.Stop()
	assert.Must(c.Client.RetireHost(ctx, "b"))
	assert.Equal(t, drover.SessionIdle, assert.Must(c.Client.Session(ctx, "idle")).State)
	a.Stop()
	assert.Must(c.Client.RetireHost(ctx, "a"))
	c.AwaitEvent("idle", drover.EventClosed)
	assert.Equal(t, []any{drover.TaskClosed, ".drover.toml app.txt idle.txt"}, []any{assert.Must(c.Client.Task(ctx, "idle")).State, m.files("drover/idle")})
}
