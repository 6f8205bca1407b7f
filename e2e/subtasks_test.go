package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// delegates is the step by which the scripted agent starts a subtask.
func delegates(name, steps string, after ...string) string {
	return sends(drover.TaskRequest{Name: name, Prompt: "Do " + name + "\n" + steps, After: after})
}

func sends(request drover.TaskRequest) string {
	return fmt.Sprintf("!call send_task %s\n", assert.Must(json.Marshal(request)))
}

// prompts returns those that reached the scripted agent and have some words.
func (u *user) prompts(words string) (texts []string) {
	for _, prompt := range assert.Must(scripted.Prompts(filepath.Join(u.box.Home, "scripted"))) {
		if strings.Contains(prompt.Text, words) {
			texts = append(texts, prompt.Text)
		}
	}
	return texts
}

func (u *user) task(name string) drover.Task { return assert.Must(u.client().Task(u.Context(), name)) }

func (u *user) states() (states []string) {
	for _, task := range decode[[]drover.Task](u.exits(0, "tasks", "--json")) {
		states = append(states, task.Name+" "+string(task.State))
	}
	return states
}

func TestAParentWithThreeSubtasksFinishesAcrossKills(t *testing.T) {
	a := newWorker(t, "max_parallel = 2\n").confined()
	// Only a kill ends a halt, and each kill waits until every agent is at one. A kill
	// anywhere else could fall before a receipt, and the message would rightly end unknown.
	halt := func(name string) string { return "!say At " + name + ".\n!hang\n" }
	three := delegates("api", "!run cat plan >> api\n"+halt("first")+halt("second")+"!say The API is there.") +
		delegates("bad", "!run touch half\n!fail 400 invalid request") +
		delegates("ui", "!run cat api >> ui\n!usage 0 0.25\n"+halt("third")+"!say The UI is there.", "api")
	// It sends them again after the kill, as an agent does that has lost the results.
	parent := a.message(0, "send", "-s", "big", "--delegate", "3", "--verify", "test -s ui && echo >> "+a.staged("checks"),
		"Build it\n!run echo planned > plan\n"+three+halt("sent")+three+delegates("fourth", "!say Never.")+"!call wait_task {\"name\":\"api\"}\n!say Sent.")
	a.sees("big", "At sent")
	a.sees("big.api", "At first")
	a.killDaemon()

	a.sees("big", `"cause":"subtasks"`)
	a.sees("big.api", "At second")
	a.sees("big.bad", `"type":"outcome"`)
	assert.Equal(a, drover.WaitSubtasks, a.message(0, "show", string(parent.ID)).Wait.Cause)
	a.killDaemon()

	a.sees("big.api", `"rule":"landed"`)
	a.sees("big.ui", "At third")
	a.killDaemon()

	done := a.message(0, "wait", string(parent.ID))
	a.exits(0, "wait", "--tasks")
	assert.Equal(a, []string{"big ready", "big.api landed", "big.bad failed", "big.ui landed"}, a.states())
	assert.Equal(a, []string{"planned", "planned", "\n"}, []string{a.Repo.Run("show", "drover/big:api"), a.Repo.Run("show", "drover/big:ui"), a.read(a.staged("checks"))})
	assert.Equal(a, []any{3, true, int64(250_000)}, []any{done.Branch.Files, done.Check.Passed, a.task("big").Usage.CostMicroUSD})
	for _, name := range []string{"api", "bad", "ui"} {
		assert.Equal(a, 1, len(slices.DeleteFunc(a.received(), func(line string) bool { return line != "Do "+name })))
	}
	assert.Contains(a, a.prompts("have come to rest")[0], "big.api landed. It changed 1 file", "The UI is there.", "big.bad failed", "on the branch drover/big.bad", "invalid request")
	assert.Contains(a, a.exits(0, "log", "big").stdout.String(), `"repeat":true`, "all the subtasks that it may (3)", "End your turn")
	assert.Contains(a, a.exits(0, "tasks").stdout.String(), "└ big.api", "1 ready to land")
	assert.Contains(a, a.exits(0, "audit", "export", "big").stdout.String(), `"name":"big.ui","type":"subtask"`)
	assert.Contains(a, a.exits(0, "audit", "export", "big.ui").stdout.String(), "agent:big", `"name":"big","type":"parent"`)
	assert.Contains(a, a.exits(0, "report").stdout.String(), "Nothing needs you", "1 task: 1 ready", "for subtasks")

	a.exits(0, "land", "--ready")
	a.sees("big.bad", `"state":"closed"`)
	assert.Equal(a, []any{"planned\n", false}, []any{a.read("ui"), a.exists("half")})
	a.Repo.Run("cat-file", "-e", "drover/big.bad:half")
}

func TestAParentCannotExceedItsBudgetThroughSubtasks(t *testing.T) {
	a := newWorker(t, "max_parallel = 1\n").confined()
	const spends = "!usage 0 0.1\n!tool read a file\n!pause 50ms\n!usage 0 0.1\n!tool read another\n!pause 50ms\n"
	halted := a.message(4, "run", "-s", "big", "--delegate", "3", "--max-cost", "0.5",
		"Spend\n"+delegates("a", spends+"!say Done.")+delegates("b", spends+spends+"!hang")+delegates("c", spends)+"!say Sent.")
	assert.Equal(a, []any{drover.OutcomeHalted, int64(500_000)}, []any{halted.Outcome, a.task("big").Usage.CostMicroUSD})
	assert.Equal(a, []string{"Spend", "Do a", "Do b"}, a.received())

	a.exits(0, "resume", "big", "--max-cost", "1")
	a.sees("big", `"state":"empty"`)
	assert.Contains(a, a.prompts("have come to rest")[0], "given you more", "big.b was halted")
}

func TestSubtasksHaveNoMoreRightsThanTheirParentAndStopWithIt(t *testing.T) {
	a := newWorker(t, "policies.careful.rules = [{ action = 'deny', command = 'touch' }]\n").confined()
	a.exits(0, "run", "--worktree", "-s", "other", "!run touch other\n!say Done.")
	viaAPI := fmt.Sprintf("!answer DROVER_HOME=%s %s send -s big.slow more 2>&1; true\n", a.home, a.program)
	slow := delegates("slow", "!run touch denied\n"+delegates("deeper", "")+"!say Working.\n!await "+a.staged("go")+"\n!run echo > late\n!say Done.")
	parent := a.message(0, "send", "-s", "big", "--delegate", "5", "--policy", "careful", "--deadline", "1h", "Begin\n"+slow+viaAPI+
		sends(drover.TaskRequest{Prompt: "x", Verify: "touch it"})+sends(drover.TaskRequest{Prompt: "x", Agent: "codex"})+delegates("after", "", "other")+
		"!call list_tasks {}\n!call show_diff {\"name\":\"other\"}\n!call stop_task {\"name\":\"other\"}\n!say Sent.")
	a.sees("big", `"cause":"subtasks"`)
	a.sees("big.slow", "Working.")
	said := a.exits(0, "log", "big").stdout.String()
	assert.Contains(a, said, "may only read its own session", "does not let that check run", "may use only scripted", `no subtask "big.other"`)
	assert.Lacks(a, said, `"name":"other","`, "drover/other")
	assert.Contains(a, a.exits(0, "log", "big.slow").stdout.String(), "Denied: touch denied", "no MCP server")
	child := a.session("status", "big.slow").Current
	assert.Equal(a, []any{parent.Deadline, "careful", drover.Actor("agent:big")}, []any{child.Deadline, child.Policy, child.Sender})

	a.exits(0, "stop", "big")
	assert.Contains(a, string(a.message(6, "wait", string(child.ID)).StopDetail), "its parent big ended stopped")

	// The same call takes a stopped subtask up again.
	a.write(a.staged("go"), "")
	a.exits(0, "run", "-s", "big", "Go on\n"+slow+"!say Sent.")
	assert.Equal(a, []string{"big.slow"}, a.task("big").Subtasks)
	a.Repo.Run("cat-file", "-e", "drover/big:late")
}
