package prune_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/review/reviewtest"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestMain(m *testing.M) { os.Exit(daemontest.Main(m)) }

func prune(m *daemontest.Machine, request drover.PruneRequest) drover.PruneReport {
	request.OlderThan = "0s"
	return assert.Must(m.Client.Prune(m.Context(), request))
}

func TestPruningSparesWhatIsStillNeeded(t *testing.T) {
	t.Parallel()
	m := daemontest.New(t).Start()
	repo := reviewtest.NewScene(t, m.Box, m.Home.Dir).Repo
	m.Complete(drover.Request{Session: "clean", Worktree: true, Prompt: "!run echo 1 > work.txt"})
	assert.Must(m.Client.CloseSession(m.Context(), "clean"))
	m.Complete(drover.Request{Session: "dirty", Worktree: true, Prompt: "hello"})
	m.Complete(drover.Request{Session: "ready", Worktree: true, Prompt: "!run echo 1 > more.txt"})
	m.Complete(drover.Request{Session: "root", Worktree: true, Prompt: "!run echo 1 > root.txt"})
	m.Complete(drover.Request{Session: "twig", Worktree: true, AfterTasks: []string{"root"}, Prompt: "!run echo 1 > twig.txt"})
	assert.Must(m.Client.CloseSession(m.Context(), "root"))
	for _, name := range []string{"clean", "dirty", "ready", "root", "twig"} {
		assert.Must(m.Client.WaitForTask(m.Context(), name))
	}
	m.Write(filepath.Join(m.Home.Worktrees(), "dirty/notes.txt"), "by hand")
	m.Complete(drover.Request{Session: "nightly", Prompt: "hello"})
	assert.Must(m.Client.AddSchedule(m.Context(), drover.ScheduleRequest{Name: "deps", Every: "24h", Request: drover.Request{Session: "nightly", Prompt: "hello"}}))
	m.Complete(drover.Request{Session: "before", ID: "first", Prompt: "hello"})
	m.Send(drover.Request{Session: "busy", Prompt: "!hang"})
	m.AwaitEvent("busy", drover.EventHandover)
	m.Send(drover.Request{Session: "busy", ID: "second", IfBusy: drover.IfBusyQueue, After: "first", Prompt: "hello"})
	m.Wait(drover.OutcomeFailed, m.Send(drover.Request{Session: "paused", ID: "failed", Prompt: "!fail 400 invalid_request_error"}).ID)
	assert.Equal(m, drover.AdmissionAfterFailed, m.Send(drover.Request{Session: "never", After: "failed", Prompt: "turned away"}).AdmissionReason)

	dry, report := prune(m, drover.PruneRequest{Idle: true, DryRun: true}), prune(m, drover.PruneRequest{Idle: true})
	assert.Equal(m, []any{dry.Sessions, dry.Kept}, []any{report.Sessions, report.Kept})
	assert.Equal(m, []string{"clean", "never"}, report.Sessions)
	var kept []string
	for _, spared := range report.Kept {
		kept = append(kept, spared.Session+": "+strings.ReplaceAll(spared.Reason, m.Home.Dir, "~"))
	}
	assert.Equal(m, []string{
		"before: message second comes after one of its own",
		"busy: it has open work",
		"dirty: its worktree ~/worktrees/dirty may hold work (it has uncommitted changes)",
		"nightly: schedule deps sends to it",
		"paused: it waits for a person; `drover close paused` gives it up",
		"ready: it is ready to land; `drover close ready` gives it up",
		"root: task twig comes after it",
		"twig: it is ready to land; `drover close twig` gives it up",
	}, kept)
	assert.Equal(m, drover.SessionIdle, assert.Must(m.Client.Session(m.Context(), "dirty")).State)
	assert.Equal(m, false, m.Exists(filepath.Join(m.Home.Worktrees(), "clean")))
	assert.Contains(m, repo.Run("ls-tree", "-r", "--name-only", "drover/clean"), "work.txt")
}

func TestAReviewIsPrunedWithItsWorkersAndAfterItsTask(t *testing.T) {
	a := daemontest.NewAuthor(t, reviewtest.Cast{Reviewer: "clean"})
	id := a.Send(drover.Request{Session: "task", Review: true, Prompt: "echo two >> app.txt; echo Done."}).Review
	a.AwaitVerdict(id, drover.VerdictClean)

	report := prune(a.Machine, drover.PruneRequest{})
	assert.Equal(a, []any{[]string{}, []drover.Spared{{Review: id, Reason: "session task, whose work it reviewed, stays"}}}, []any{report.Sessions, report.Kept})
	for _, dryRun := range []bool{true, false} {
		report := prune(a.Machine, drover.PruneRequest{Idle: true, DryRun: dryRun})
		assert.Equal(a, []any{[]string{"task", string(id) + ".1.correctness"}, []drover.ReviewID{id}}, []any{report.Sessions, report.Reviews})
	}
	status := assert.Must(a.Client.Status(a.Context(), true))
	assert.Equal(a, 0, len(status.Sessions)+len(status.Reviews))
}
