package claude

import (
	"errors"
	"testing"

	"github.com/google/uuid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func refusal(t *testing.T, launch agent.Launch) agent.StartError {
	t.Helper()
	_, err := Adapter{}.Start(t.Context(), launch)
	refused, ok := errors.AsType[*agent.StartError](err)
	if !ok {
		t.Fatalf("the start gave %v", err)
	}
	return *refused
}

func TestCLIResumesAndFinds(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("noted"), modelapi.Hang(), modelapi.Text("back")))
	// As in the shell of another Claude Code.
	r.launch.Process.Env = append(r.launch.Process.Env,
		"CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1", "CLAUDE_CODE_SKIP_PROMPT_HISTORY=1", "CLAUDE_CODE_RESUME_INTERRUPTED_TURN=1")
	r.start().ask("the first")
	cutOff := r.deliver(agent.Prompt{Text: "the second"})
	r.api.Await(2)
	shut(r.conn)

	r.launch.Conversation, r.launch.Established = r.conn.Greeting().Conversation, true
	r.launch.Process.Dir = r.box.Tmp
	r.launch.Find = "never-sent"
	same(t, r.start().conn.Greeting().Evidence, recovery.Absent)
	shut(r.conn)

	r.launch.Find = cutOff
	greeting := r.start().conn.Greeting()
	same(t, greeting.Evidence, recovery.Found)
	same(t, greeting.Conversation, r.launch.Conversation)
	turn := r.ask("the third")
	same(t, only[agent.TurnEnded](t, turn), answered("back"))
	same(t, turn.spent().Tokens, callTokens)
	last := r.api.Await(3)
	same(t, []int{last.Count("the first"), last.Count("the second"), last.Count("the third")}, []int{1, 1, 1})
}

func TestCLIMissingConversation(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("fresh")))
	r.launch.Conversation, r.launch.Find = uuid.NewString(), "lost"
	greeting := r.start().conn.Greeting()
	if greeting.Conversation == r.launch.Conversation || greeting.Evidence != recovery.Absent {
		t.Errorf("the greeting is %+v", greeting)
	}
	same(t, only[agent.TurnEnded](t, r.ask("hello")), answered("fresh"))

	r.launch.Established = true
	same(t, refusal(t, r.launch).Kind, drover.RejectedRestartFailed)
}

func TestCLIExitsWhileStarting(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("unreachable")))
	r.launch.Process.Command = append(r.launch.Process.Command, "--no-such-flag")
	refused := refusal(t, r.launch)
	same(t, refused.Kind, drover.RejectedProviderStartFailed)
	contains(t, refused.Detail, "--no-such-flag")
}
