package codex

import (
	"errors"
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
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func (r *rig) failsToStart(kind drover.RejectionKind, detail string) {
	r.t.Helper()
	_, err := Adapter{}.Start(r.t.Context(), r.launch)
	refused, ok := errors.AsType[*agent.StartError](err)
	if !ok {
		r.t.Fatalf("got %v", err)
	}
	same(r.t, refused.Kind, kind)
	contains(r.t, refused.Detail, detail)
}

func TestResumingKeepsTheCountAndTakesTheNewModel(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Text("one"), modelapi.Text("summary"), modelapi.Shell("touch made"), modelapi.Text("two")))
	config := read(t, r.box.CodexConfig())
	greeting := r.start().conn.Greeting()
	same(t, greeting, agent.Greeting{
		Conversation: greeting.Conversation, Version: Adapter{}.Traits().TestedVersion, Payer: "API key from MOCK_API_KEY", Resumes: true,
	})
	r.ask("first")
	same(t, r.api.Await(1).Key, sandbox.CodexKey)

	r.launch.Conversation = greeting.Conversation
	r.failsToStart(drover.RejectedRestartFailed, "another Codex")

	r.restart()
	same(t, read(t, r.box.CodexConfig()), config)

	r.launch.Model = "gpt-6.2-sol"
	events := r.restart().ask("second")
	same(t, events.tokens(), 3*(modelapi.InputTokens+modelapi.OutputTokens))
	// The old model sums the conversation up for the new one.
	same(t, r.api.Await(2).Compaction, true)
	same(t, r.api.Await(3).Model, r.launch.Model)
	same(t, events.text(), "two")
	same(t, only[agent.ToolAsks](t, events).Call.Summary, "touch made")
	same(t, r.exists("made"), true)
}

func TestAMissingThread(t *testing.T) {
	r := newRig(t, nil)
	r.launch.Conversation, r.launch.Established, r.launch.Find = uuid.NewString(), true, "lost"
	r.failsToStart(drover.RejectedRestartFailed, "no longer has")
	r.launch.Established = false
	same(t, r.start().conn.Greeting().Evidence, recovery.Absent)
}

func TestABrokenConfigStopsTheStart(t *testing.T) {
	newRig(t, nil).configure("sandbox_mode = 3").failsToStart(drover.RejectedStartFailed, "sandbox_mode")
}

func TestWhoPays(t *testing.T) {
	r := newRig(t, nil)
	write(t, r.box.CodexConfig(), strings.Replace(read(t, r.box.CodexConfig()), `env_key = "MOCK_API_KEY"`, "requires_openai_auth = true", 1))
	env := r.launch.Process.Env
	payer := func(variables ...string) string {
		r.launch.Process.Env = slices.Concat(env, variables)
		defer shut(r.start().conn)
		same(t, r.conn.Greeting().SignedOut, r.conn.Greeting().Payer == "")
		return r.conn.Greeting().Payer
	}
	same(t, payer("OPENAI_API_KEY=sk-made-up", "CODEX_API_KEY=sk-made-up"), "")
	write(t, filepath.Join(r.box.CodexHome(), "auth.json"), `{"OPENAI_API_KEY":"sk-made-up"}`)
	same(t, payer(), "API key from codex login")
}

func TestAPromptWithoutItsItemIsFound(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Text("ok"))).start()
	r.ask("first")
	r.ask("orphan")
	shut(r.conn)

	// This is what a kill between the prompt's two records leaves, once the
	// index of items has been built anew.
	rollouts, err := filepath.Glob(filepath.Join(r.box.CodexHome(), "sessions/*/*/*/*.jsonl"))
	check(t, err)
	rollout, _, _ := strings.Cut(read(t, rollouts[0]), "message-2")
	write(t, rollouts[0], rollout[:strings.LastIndex(rollout, "\n")+1])
	indexes, err := filepath.Glob(filepath.Join(r.box.CodexHome(), "*.sqlite*"))
	check(t, err)
	for _, index := range indexes {
		check(t, os.Remove(index))
	}

	for id, want := range map[drover.MessageID]recovery.Evidence{"message-1": recovery.Found, "message-2": recovery.Found, "other": recovery.Absent} {
		r.launch.Find = id
		same(t, r.restart().conn.Greeting().Evidence, want)
	}
	r.ask("third")
	same(t, r.api.Await(3).Count("orphan"), 1)
}
