package task_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

func TestMain(m *testing.M) { os.Exit(daemontest.Main(m)) }

// A person has a repository whose check fails if two files both have a line "clash", or any has "broken".
type person struct {
	*daemontest.Machine
	repo *gittest.Repo
}

const check = `! grep -qsx broken *.txt && [ "$(cat *.txt | grep -cx clash)" -lt 2 ]`

func newPerson(t *testing.T, settings string) *person {
	t.Parallel()
	m := daemontest.New(t)
	p := &person{m, gittest.New(t).At(m.Box.Work)}
	p.repo.Run("init", "--quiet", "--initial-branch=main")
	p.repo.Write(".drover.toml", fmt.Sprintf("[task]\nworktree = true\nverify = '%s'\n", check))
	p.repo.Write("shared.txt", "one\n")
	p.repo.Commit("Begin")
	m.Configure(settings)
	m.Start()
	return p
}

// send has the agent run a command.
func (p *person) send(name, command string, changes ...func(*drover.Request)) drover.Message {
	p.Helper()
	request := drover.Request{Session: name, Prompt: "Do " + name + "\n!run " + command + "\n!say Done."}
	for _, change := range changes {
		change(&request)
	}
	return p.Send(request)
}

func after(names ...string) func(*drover.Request) {
	return func(request *drover.Request) { request.AfterTasks = names }
}

// await returns a task once drover has finished with it, and checks its state.
func (p *person) await(name string, want drover.TaskState) drover.Task {
	p.Helper()
	task := assert.Must(p.Client.WaitForTask(p.Context(), name))
	if task.State != want {
		p.Fatalf("want the state %s of %+v", want, task)
	}
	return task
}

// awaitState follows a task's events, for a change that drover is yet to notice.
func (p *person) awaitState(name string, want drover.TaskState) {
	p.Helper()
	for event, err := range p.Client.Events(p.Context(), drover.EventQuery{Session: name, Follow: true}) {
		if assert.NoError(p, err); event.Task != nil && event.Task.State == want {
			return
		}
	}
}

func (p *person) ready(name, command string, changes ...func(*drover.Request)) drover.Task {
	p.Helper()
	p.send(name, command, changes...)
	return p.await(name, drover.TaskReady)
}

func (p *person) land(request drover.LandRequest) {
	p.Helper()
	request.Ready = len(request.Tasks) == 0
	assert.Must(p.Client.Land(p.Context(), request))
}

func (p *person) subjects() []string {
	return strings.Split(p.repo.Run("log", "--first-parent", "--format=%s"), "\n")
}

func (p *person) branches() string {
	return p.repo.Run("for-each-ref", "--format=%(refname:short)", "refs/heads")
}

func (p *person) worktreeOf(name string) string { return filepath.Join(p.Home.Worktrees(), name) }

// repairs returns the messages by which the queue has sent a task back.
func (p *person) repairs(name string) (messages []drover.Message) {
	return slices.DeleteFunc(assert.Must(p.Client.Session(p.Context(), name)).Messages, func(m drover.Message) bool { return m.Origin != drover.OriginLanding })
}
