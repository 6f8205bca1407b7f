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
	"github.com/drover-sh/drover/internal/sys/assert"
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
	assert.Equal(t, recovery.Absent, r.Start().Conn.Greeting().Evidence)
	agenttest.Shut(r.Conn)

	r.Launch.Find = cutOff
	greeting := r.Start().Conn.Greeting()
	assert.Equal(t, recovery.Found, greeting.Evidence)
	assert.Equal(t, r.Launch.Conversation, greeting.Conversation)
	turn := r.Ask("the third")
	assert.Equal(t, answered("back"), agenttest.Only[agent.TurnEnded](t, turn))
	assert.Equal(t, callTokens, turn.Spent().Tokens)
	last := r.API.Await(3)
	assert.Equal(t, []int{1, 1, 1}, []int{last.Count("the first"), last.Count("the second"), last.Count("the third")})
}

func TestCLIMissingConversation(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("fresh")))
	r.Launch.Conversation, r.Launch.Find = uuid.NewString(), "lost"
	greeting := r.Start().Conn.Greeting()
	if greeting.Conversation == r.Launch.Conversation || greeting.Evidence != recovery.Absent {
		t.Errorf("the greeting is %+v", greeting)
	}
	assert.Equal(t, answered("fresh"), agenttest.Only[agent.TurnEnded](t, r.Ask("hello")))

	r.Launch.Established = true
	assert.Equal(t, drover.RejectedRestartFailed, r.Refusal().Kind)
}

func TestCLIExitsWhileStarting(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("unreachable")))
	r.Launch.Process.Command = append(r.Launch.Process.Command, "--no-such-flag")
	refused := r.Refusal()
	assert.Equal(t, drover.RejectedProviderStartFailed, refused.Kind)
	assert.Contains(t, refused.Detail, "--no-such-flag")
}
