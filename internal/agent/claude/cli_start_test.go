package claude

import (
	"testing"

	"github.com/google/uuid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func TestCLIResumesAndFinds(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("noted"), modelapi.Hang(), modelapi.Text("back")))
	// As in the shell of another Claude Code.
	r.Launch.Process.Env = append(r.Launch.Process.Env,
		"CLAUDECODE=1", "CLAUDE_CODE_CHILD_SESSION=1", "CLAUDE_CODE_SKIP_PROMPT_HISTORY=1", "CLAUDE_CODE_RESUME_INTERRUPTED_TURN=1")
	r.Start().Ask("the first")
	cutOff := r.Deliver(agent.Prompt{Text: "the second"})
	r.API.Await(2)
	agenttest.Shut(r.Conn)

	r.Launch.Conversation, r.Launch.Established = r.Conn.Greeting().Conversation, true
	r.Launch.Process.Dir = r.Box.Tmp
	r.Launch.Find = "never-sent"
	agenttest.Same(t, r.Start().Conn.Greeting().Evidence, recovery.Absent)
	agenttest.Shut(r.Conn)

	r.Launch.Find = cutOff
	greeting := r.Start().Conn.Greeting()
	agenttest.Same(t, greeting.Evidence, recovery.Found)
	agenttest.Same(t, greeting.Conversation, r.Launch.Conversation)
	turn := r.Ask("the third")
	agenttest.Same(t, agenttest.Only[agent.TurnEnded](t, turn), answered("back"))
	agenttest.Same(t, turn.Spent().Tokens, callTokens)
	last := r.API.Await(3)
	agenttest.Same(t, []int{last.Count("the first"), last.Count("the second"), last.Count("the third")}, []int{1, 1, 1})
}

func TestCLIMissingConversation(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("fresh")))
	r.Launch.Conversation, r.Launch.Find = uuid.NewString(), "lost"
	greeting := r.Start().Conn.Greeting()
	if greeting.Conversation == r.Launch.Conversation || greeting.Evidence != recovery.Absent {
		t.Errorf("the greeting is %+v", greeting)
	}
	agenttest.Same(t, agenttest.Only[agent.TurnEnded](t, r.Ask("hello")), answered("fresh"))

	r.Launch.Established = true
	agenttest.Same(t, r.Refusal().Kind, drover.RejectedRestartFailed)
}

func TestCLIExitsWhileStarting(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("unreachable")))
	r.Launch.Process.Command = append(r.Launch.Process.Command, "--no-such-flag")
	refused := r.Refusal()
	agenttest.Same(t, refused.Kind, drover.RejectedProviderStartFailed)
	agenttest.Contains(t, refused.Detail, "--no-such-flag")
}
