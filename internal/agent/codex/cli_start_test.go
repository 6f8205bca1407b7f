package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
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

func failsToStart(t *testing.T, r *agenttest.Rig, kind drover.RejectionKind, detail string) {
	t.Helper()
	refused := r.Refusal()
	assert.Equal(t, kind, refused.Kind)
	assert.Contains(t, refused.Detail, detail)
}

func TestResumingKeepsTheCountAndTakesTheNewModel(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Text("one"), modelapi.Text("summary"), modelapi.Shell("touch made"), modelapi.Text("two")))
	config := read(t, r.Box.CodexConfig())
	greeting := r.Start().Conn.Greeting()
	assert.Equal(t, agent.Greeting{
		Conversation: greeting.Conversation, Version: Adapter{}.Traits().TestedVersion, Payer: "API key from MOCK_API_KEY", Resumes: true,
	}, greeting)
	r.Ask("first")
	assert.Equal(t, sandbox.CodexKey, r.API.Await(1).Key)

	r.Launch.Conversation = greeting.Conversation
	failsToStart(t, r, drover.RejectedRestartFailed, "another Codex")

	r.Restart()
	assert.Equal(t, config, read(t, r.Box.CodexConfig()))

	r.Launch.Model = "gpt-6.2-sol"
	events := r.Restart().Ask("second")
	assert.Equal(t, 3*(modelapi.InputTokens+modelapi.OutputTokens), events.Spent().Tokens)
	// The old model sums the conversation up for the new one.
	assert.Equal(t, true, r.API.Await(2).Compaction)
	assert.Equal(t, r.Launch.Model, r.API.Await(3).Model)
	assert.Equal(t, "two", events.Text())
	assert.Equal(t, "touch made", agenttest.Only[agent.ToolAsks](t, events).Call.Summary)
	assert.Equal(t, true, r.Exists("made"))
}

func TestAMissingThread(t *testing.T) {
	r := newRig(t, nil)
	r.Launch.Conversation, r.Launch.Established, r.Launch.Find = uuid.NewString(), true, "lost"
	failsToStart(t, r, drover.RejectedRestartFailed, "no longer has")
	r.Launch.Established = false
	assert.Equal(t, recovery.Absent, r.Start().Conn.Greeting().Evidence)
}

func TestABrokenConfigStopsTheStart(t *testing.T) {
	r := newRig(t, nil)
	configure(t, r, "sandbox_mode = 3")
	failsToStart(t, r, drover.RejectedStartFailed, "sandbox_mode")
}

func TestWhoPays(t *testing.T) {
	r := newRig(t, nil)
	agenttest.WriteFile(t, r.Box.CodexConfig(), strings.Replace(read(t, r.Box.CodexConfig()), `env_key = "MOCK_API_KEY"`, "requires_openai_auth = true", 1))
	env := r.Launch.Process.Env
	payer := func(variables ...string) string {
		r.Launch.Process.Env = slices.Concat(env, variables)
		defer agenttest.Shut(r.Start().Conn)
		assert.Equal(t, r.Conn.Greeting().Payer == "", r.Conn.Greeting().SignedOut)
		return r.Conn.Greeting().Payer
	}
	assert.Equal(t, "", payer("OPENAI_API_KEY=sk-made-up", "CODEX_API_KEY=sk-made-up"))
	agenttest.WriteFile(t, filepath.Join(r.Box.CodexHome(), "auth.json"), `{"OPENAI_API_KEY":"sk-made-up"}`)
	assert.Equal(t, "API key from codex login", payer())
}

func TestAPromptWithoutItsItemIsFound(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Text("ok"))).Start()
	r.Ask("first")
	r.Ask("orphan")
	agenttest.Shut(r.Conn)

	// This is what a kill between the prompt's two records leaves, once the
	// index of items has been built anew.
	rollouts, err := filepath.Glob(filepath.Join(r.Box.CodexHome(), "sessions/*/*/*/*.jsonl"))
	assert.NoError(t, err)
	rollout, _, _ := strings.Cut(read(t, rollouts[0]), "message-2")
	agenttest.WriteFile(t, rollouts[0], rollout[:strings.LastIndex(rollout, "\n")+1])
	indexes, err := filepath.Glob(filepath.Join(r.Box.CodexHome(), "*.sqlite*"))
	assert.NoError(t, err)
	for _, index := range indexes {
		assert.NoError(t, os.Remove(index))
	}

	for id, want := range map[drover.MessageID]recovery.Evidence{"message-1": recovery.Found, "message-2": recovery.Found, "other": recovery.Absent} {
		r.Launch.Find = id
		assert.Equal(t, want, r.Restart().Conn.Greeting().Evidence)
	}
	r.Ask("third")
	assert.Equal(t, 1, r.API.Await(3).Count("orphan"))
}
