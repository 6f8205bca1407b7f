package task_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/forgetest"
	"github.com/drover-sh/drover/internal/daemon/daemontest"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/git/gittest"
)

// A member is a person whose repository is on a forge.
type member struct {
	*person
	forge forgetest.Forge
	stage string
	// stirred gets a signal for each request that the forge has answered.
	stirred chan struct{}
}

// repairer keeps each prompt that has no steps of its own. It resolves conflicts, and mends what CI calls broken.
const repairer = `cat > "$stage/prompt"; cat "$stage/prompt" >> "$stage/prompts"
for file in $(git diff --name-only --diff-filter=U); do grep -v '^[<=>|]\{7\}' "$file" > resolved && mv resolved "$file"; done
if grep -q 'add a fix' "$stage/prompt"; then echo fix >> fix.txt; fi
if grep -q 'work late' "$stage/prompt"; then touch late.txt; touch "$stage/late"; exec tail -f /dev/null; fi
for n in $(sed -n 's/^Comment \([0-9]*\), by.*/\1/p' "$stage/prompt"); do echo "Reply $n: Answer $n for @colleague."; done
grep -q "^Comment " "$stage/prompt" || echo Mended.
`

func onEachForge(t *testing.T, test func(*member)) {
	t.Parallel()
	forgetest.InTurn(t, func(t *testing.T, kind forgetest.Kind) { test(newMember(t, kind)) })
}

// onOneForge is for what does not depend on the kind of forge.
func onOneForge(t *testing.T) *member {
	t.Parallel()
	return newMember(t, forgetest.Kinds[len(forgetest.Kinds)-1])
}

func newMember(t *testing.T, kind forgetest.Kind) *member {
	machine := daemontest.New(t)
	m := &member{person: &person{machine, gittest.New(t).At(machine.Box.Work)}, stage: machine.Box.Tmp, stirred: make(chan struct{}, 1)}
	m.repo.Run("init", "--quiet", "--initial-branch=main")
	m.repo.Write(".drover.toml", fmt.Sprintf("[task]\nworktree = true\nverify = '%s'\n[review]\nbots = ['%s']\n", check, forgetest.Bot))
	m.repo.Write(".github/PULL_REQUEST_TEMPLATE.md", "## Summary\r\n<!-- Say why. -->\r\n\r\n## Checklist\r\n- [ ] Tell @everyone\r\n")
	m.repo.Write("shared.txt", "one\n")
	m.repo.Commit("Begin")
	m.forge = kind.Start(t, m.repo)
	m.forge.Network().Hook(func(forgetest.Request, forgetest.Moment) {
		select {
		case m.stirred <- struct{}{}:
		default:
		}
	})
	setup := m.forge.Setup()
	m.repo.Run("remote", "add", "origin", setup.CloneURL)
	m.Env = append(m.Env, setup.Env...)
	m.Write(filepath.Join(m.stage, "repairer"), "stage="+m.stage+"\n"+repairer)
	m.Write(filepath.Join(m.stage, "script"), "# *\nanswer sh "+m.stage+"/repairer\n")
	m.Configure(setup.Config+"\n[continue]\nfirst_delay = '10ms'\n", "--script", filepath.Join(m.stage, "script"))
	m.Start()
	return m
}

func landing(land drover.Land) func(*drover.Request) {
	return func(request *drover.Request) { request.Land = land }
}

// until returns a task once something holds. It looks again whenever drover talks to the forge, or the task changes.
func (m *member) until(name, what string, holds func(drover.Task) bool) drover.Task {
	m.Helper()
	changed := make(chan struct{}, 1)
	ctx, cancel := context.WithCancel(m.Context())
	defer cancel()
	client := m.Client
	go func() {
		for range client.Events(ctx, drover.EventQuery{Session: name, Follow: true}) {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	}()
	for {
		task := assert.Must(m.Client.Task(m.Context(), name))
		if holds(task) {
			return task
		}
		select {
		case <-changed:
		case <-m.stirred:
		case <-ctx.Done():
			m.Fatalf("%s never came for %+v, with the pull request %+v", what, task, task.Pull)
		}
	}
}

// reaches returns a task once it is in a state, and drover has finished with it.
func (m *member) reaches(name string, want drover.TaskState) drover.Task {
	m.Helper()
	m.until(name, "the state "+string(want), func(task drover.Task) bool { return task.State == want })
	return m.await(name, want)
}

// pushed returns a task once its pull request has a head other than an earlier one.
func (m *member) pushed(was drover.Task) drover.Task {
	m.Helper()
	return m.until(was.Name, "a new head", func(task drover.Task) bool { return task.State == drover.TaskOpen && task.Head != was.Head })
}

func (m *member) opened(name, command string, changes ...func(*drover.Request)) drover.Task {
	m.Helper()
	m.send(name, command, append([]func(*drover.Request){landing(drover.LandPull)}, changes...)...)
	return m.await(name, drover.TaskOpen)
}

func (m *member) ci(commit drover.OptionalText, state drover.Checks, description string) {
	m.forge.SetStatus(string(commit), forgetest.Status{Name: "ci", State: state, Description: description})
}

func (m *member) pullOf(task drover.Task) forgetest.Pull {
	pulls := m.forge.Pulls()
	return pulls[slices.IndexFunc(pulls, func(pull forgetest.Pull) bool { return pull.Number == task.Pull.Number })]
}

// prompts has all that went back to the agent.
func (m *member) prompts() string {
	data, _ := os.ReadFile(filepath.Join(m.stage, "prompts"))
	return string(data)
}

func (m *member) filesOn(branch string) string {
	return strings.Join(strings.Fields(forgetest.Fetch(m, m.forge, branch).Run("ls-files", "*.txt")), " ")
}
