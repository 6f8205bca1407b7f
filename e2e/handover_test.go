package e2e_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/e2e/terminal"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// attaches runs `drover attach` in a terminal.
func (u *user) attaches(args ...string) *terminal.Terminal {
	u.Helper()
	attach := u.command(append([]string{"attach"}, args...)...)
	defer attach.cancel()
	return terminal.Start(u, u.box, attach.Env, u.program, attach.Args[1:]...)
}

func (u *user) isAttached(name string) bool {
	u.Helper()
	wait := decode[drover.Session](u.exits(0, "status", name, "--json")).Wait
	return wait != nil && wait.Cause == drover.WaitAttached
}

// steps lists the prompts and answers in a request, which all look like "step-a"
// and "done-a".
func steps(request modelapi.Request) (found []string) {
	for _, message := range request.Messages {
		for _, text := range message.Texts {
			if text = strings.TrimSpace(text); regexp.MustCompile(`^(step|done)-\w$`).MatchString(text) {
				found = append(found, text)
			}
		}
	}
	return found
}

// echoSteps answers each step, and step-b only once held is closed.
func echoSteps(held <-chan struct{}) modelapi.Script {
	return func(request modelapi.Request) modelapi.Reply {
		all := steps(request)
		if len(all) == 0 {
			return modelapi.Text("a title")
		}
		reply := modelapi.Text(strings.Replace(all[len(all)-1], "step", "done", 1))
		if all[len(all)-1] == "step-b" {
			return reply.After(held)
		}
		return reply
	}
}

func awaitStep(model *modelapi.Server, step string) []string {
	return steps(model.AwaitMatch(func(request modelapi.Request) bool { return slices.Contains(steps(request), step) }))
}

func TestHandoverWithClaudeCode(t *testing.T) {
	held := make(chan struct{})
	u, model := claudeCLI(sandbox.Subscription).newUser(t, echoSteps(held))
	u.box.OnboardClaude(t)

	byHand := terminal.Start(t, u.box, u.env, sandbox.Claude(t), "step-a")
	byHand.Await("done-a")
	assert.Contains(u, u.exits(2, "adopt", "--last").stderr.String(), "Claude Code (pid ", "/exit")
	adopt := u.start("adopt", "--last", "--wait", "-s", "s", "step-b", "--json")
	adopt.await(adopt.stderr, "Waiting for Claude Code (pid ")
	byHand.Submit("/exit")
	first := decode[drover.Message](adopt.ends(0))
	assert.Equal(u, []string{"step-a", "done-a", "step-b"}, awaitStep(model, "step-b"))

	attached := u.attaches("s")
	attached.Await("A turn is live")
	close(held)
	attached.Await(sandbox.ClaudeReady)
	first = u.message(0, "wait", string(first.ID))
	queued := u.message(0, "send", "-s", "s", "step-d")
	assert.Equal(u, drover.WaitAttached, queued.Wait.Cause)
	u.killDaemon()
	assert.Equal(u, true, u.isAttached("s"))
	attached.Submit("step-c")
	attached.Await("done-c")
	attached.Submit("/exit")
	assert.Equal(u, 0, attached.AwaitExit())

	queued = u.message(0, "wait", string(queued.ID))
	assert.Equal(u, []string{"step-a", "done-a", "step-b", "done-b", "step-c", "done-c", "step-d"}, awaitStep(model, "step-d"))
	assert.Contains(u, u.exits(0, "log", "s").stdout.String(), "Detached, after turns by hand")
	// Each made one call of the model, and pays for nothing that the person did.
	assert.Equal(u, int64(modelapi.InputTokens+modelapi.OutputTokens), first.Usage.Tokens)
	assert.Equal(u, true, first.Usage.CostMicroUSD > 0)
	assert.Equal(u, first.Usage, queued.Usage)
}

func TestHandoverWithCodex(t *testing.T) {
	u, model := realCLI{"codex", sandbox.Codex, sandbox.Box.CodexEnv}.newUser(t, echoSteps(make(chan struct{})))
	// The interface would first offer a newer model.
	u.write(u.box.CodexConfig(), u.read(u.box.CodexConfig())+"[notice.model_migrations]\n'gpt-5.5' = 'gpt-6-sol'\n")

	byHand := terminal.Start(t, u.box, u.env, sandbox.Codex(t), "--no-daemon", "step-a")
	byHand.Await("done-a")
	assert.Contains(u, u.exits(2, "adopt", "--last").stderr.String(), "Codex (pid ", "/quit")
	byHand.Submit("/quit")
	assert.Equal(u, 0, byHand.AwaitExit())
	first := u.message(0, "adopt", "--last", "-s", "s", "step-b")
	assert.Equal(u, []string{"step-a", "done-a", "step-b"}, awaitStep(model, "step-b"))

	attached := u.attaches("s", "--interrupt")
	attached.Await("done-a")
	first = u.message(6, "wait", string(first.ID))
	assert.Equal(u, drover.Usage{}, first.Usage)
	queued := u.message(0, "send", "-s", "s", "step-d")
	attached.Submit("step-c")
	attached.Await("done-c")
	attached.Submit("/quit")
	assert.Equal(u, 0, attached.AwaitExit())

	queued = u.message(0, "wait", string(queued.ID))
	assert.Equal(u, []string{"step-a", "done-a", "step-b", "step-c", "done-c", "step-d"}, awaitStep(model, "step-d"))
	assert.Contains(u, u.exits(0, "log", "s").stdout.String(), "Detached, after turns by hand")
	assert.Equal(u, int64(modelapi.InputTokens+modelapi.OutputTokens), queued.Usage.Tokens)
}
