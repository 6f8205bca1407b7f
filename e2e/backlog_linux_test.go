package e2e_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// A chore is a task file, and what the model does about it.
type chore struct {
	name, frontMatter, prompt string
	command, answer           string
}

// body tells a task's prompt from its subject, which Claude Code also shows the model as a recent commit.
func (c chore) body() string { return "This is for the ticket " + c.name + "." }

// choreOf returns the task whose conversation a request is from.
func choreOf(r modelapi.Request) chore {
	for _, c := range backlog() {
		if r.Count(c.body()) > 0 {
			return c
		}
	}
	return chore{answer: "I know of no such task."}
}

// backlog is in the order in which it is sent. The second conflicts with the first, and the fourth calls what the third renames.
func backlog() []chore {
	return []chore{
		{"polite", "", "Make the greeting polite", `sed -i 's/"hi"/"good day"/' greeting.go`, "It is polite now."},
		{"loud", "", "Make the greeting loud", `sed -i 's/"hi"/"hi!"/' greeting.go`, "It is loud now."},
		{"rename", "", "Rename Add to Sum", `sed -i s/Add/Sum/ add.go`, "It is renamed."},
		{"double", "", "Write Double", `printf 'package shop\n\nfunc Double(n int) int { return Add(n, n) }\n' > double.go`, "Double is there."},
		{"next", "after: rename\n", "Write Next", `printf 'package shop\n\nfunc Next(n int) int { return Sum(n, 1) }\n' > next.go`, "Next is there."},
		{"limit", "review: true\n", "Name the limit of an order", `printf 'package shop\n\nconst Limit = 10\n' > limit.go`, "It is ten."},
		{"shim", "", "Drop the old API", "", "Should I keep a shim (A) or remove it (B)?"},
		{"tidy", "", "Tidy the comments", "", "Done."},
	}
}

const (
	conflictWords = "conflicts with what has landed on main"
	clashWords    = "merges cleanly with main"
)

// backlogModel knows a task only by its conversation, so it can repair nothing in a fresh one.
func backlogModel(r modelapi.Request) modelapi.Reply {
	if r.Count("Review round 1") > 0 {
		return modelapi.Structured(map[string]any{"verdict": "clean", "findings": []any{}})
	}
	switch c := choreOf(r); {
	case r.AfterTool() || c.command == "":
		return modelapi.Text(c.answer)
	case c.name == "loud" && r.Count(conflictWords) > 0:
		return modelapi.Shell(`grep -q '^<<<<<<<' greeting.go && printf 'package shop\n\nconst Greeting = "good day!"\n' > greeting.go`)
	case c.name == "double" && r.Count(clashWords) > 0 && r.Count("undefined: Add") > 0:
		return modelapi.Shell(`grep -q Sum add.go && sed -i s/Add/Sum/ double.go`)
	default:
		return modelapi.Shell(c.command)
	}
}

func TestABacklogLandsByTwoCommandsWithClaudeCode(t *testing.T) {
	u, model := claudeCLI(sandbox.APIKey).newUser(t, backlogModel)
	a := authorOf(u)
	a.program = plainBinary()
	// A package that imports nothing builds in a moment, even with an empty cache.
	a.box.Link(t, "go", assert.Must(exec.LookPath("go")))
	a.env = append(a.env, "GOTOOLCHAIN=local", "GOCACHE="+filepath.Join(a.box.Tmp, "go-cache"))
	a.Repo.At(a.box.Home).Write(".config/go/telemetry/mode", "off")
	a.Repo.Run("switch", "--quiet", "main")
	a.Repo.Write("go.mod", "module example.com/shop\n\ngo 1.21\n")
	a.Repo.Write("greeting.go", "package shop\n\nconst Greeting = \"hi\"\n")
	a.Repo.Write("add.go", "package shop\n\nfunc Add(a, b int) int { return a + b }\n")
	a.Repo.Write(".drover.toml", "[task]\nverify = 'go build ./...'\n[review]\nangles = ['correctness']\n")
	send := []string{"send", "-f"}
	for _, c := range backlog() {
		send = append(send, "tasks/"+c.name+".md")
		a.Repo.Write(send[len(send)-1], "---\nname: "+c.name+"\n"+c.frontMatter+"---\n"+c.prompt+"\n\n"+c.body()+"\n")
	}
	base := a.Repo.Commit("Open the shop")

	a.exits(0, send...)
	client := a.client()
	for _, c := range backlog() {
		assert.Must(client.WaitForTask(a.Context(), c.name))
	}

	assert.Contains(a, a.exits(0, "tasks").stdout.String(), "Should I keep a shim (A) or remove it (B)?", "Done.", "drover land --ready")
	morning := a.tasks()
	assert.Equal(a, map[drover.TaskState]string{
		drover.TaskReady: "double limit loud next polite rename", drover.TaskQuestion: "shim", drover.TaskEmpty: "tidy",
	}, namesByState(morning))
	assert.Equal(a, [][]string{{"loud"}, {"polite"}, nil}, [][]string{morning["polite"].Conflicts, morning["loud"].Conflicts, morning["double"].Conflicts})
	assert.Equal(a, []any{morning["limit"].Head, string(morning["rename"].Head), base}, []any{morning["limit"].Reviewed, morning["next"].Base, a.Repo.Head()})

	landing := a.exits(0, "land", "--ready").stdout.String()
	build := exec.Command(filepath.Join(a.box.Bin, "go"), "build", "./...")
	build.Dir, build.Env = a.box.Work, a.env
	if out, err := build.CombinedOutput(); err != nil {
		a.Fatalf("main does not build: %v\n%s", err, out)
	}
	assert.Contains(a, a.read("greeting.go")+a.read("double.go")+a.read("next.go")+a.read("limit.go"), `"good day!"`, "Sum(n, n)", "Sum(n, 1)", "Limit = 10")

	assert.Must(client.WaitForTask(a.Context(), "tidy"))
	tasks := a.tasks()
	assert.Equal(a, map[drover.TaskState]string{
		drover.TaskLanded: "double limit loud next polite rename", drover.TaskQuestion: "shim", drover.TaskEmpty: "tidy",
	}, namesByState(tasks))
	assert.Equal(a, "6", a.Repo.Run("rev-list", "--count", base+"..main"))
	for _, c := range backlog()[:6] {
		assert.Equal(a, c.prompt+"\n\n"+c.body()+"\n\nDrover-Task: "+c.name+"\n", a.Repo.Run("log", "-1", "--format=%B", tasks[c.name].Landed))
		assert.Contains(a, landing, "on main as "+tasks[c.name].Landed[:10])
	}
	var repairs []string
	for _, r := range model.Requests() {
		if !r.AfterTool() && r.Count(conflictWords)+r.Count(clashWords) > 0 {
			repairs = append(repairs, choreOf(r).name)
		}
	}
	assert.Equal(a, []string{"double", "loud"}, slices.Sorted(slices.Values(repairs)))

	// Only the task that still needs an answer keeps anything.
	assert.Equal(a, []string{"drover/shim", ""}, []string{a.Repo.Run("for-each-ref", "--format=%(refname:short)", "refs/heads/drover"), a.Repo.Run("status", "--porcelain")})
	worktrees := assert.Must(os.ReadDir(filepath.Join(a.home, "worktrees")))
	assert.Equal(a, []any{1, "shim"}, []any{len(worktrees), worktrees[0].Name()})
}

func (u *user) tasks() map[string]drover.Task {
	u.Helper()
	byName := map[string]drover.Task{}
	for _, task := range decode[[]drover.Task](u.exits(0, "tasks", "--json")) {
		byName[task.Name] = task
	}
	return byName
}

func namesByState(tasks map[string]drover.Task) map[drover.TaskState]string {
	names := map[drover.TaskState]string{}
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		names[tasks[name].State] = strings.TrimSpace(names[tasks[name].State] + " " + name)
	}
	return names
}
