package codex

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/agent/relay"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestTheUsersSandboxHolds(t *testing.T) {
	for _, setting := range []string{
		readOnly,
		`default_permissions = ":read-only"`,
		`sandbox_mode = "workspace-write"` + "\nsandbox_workspace_write.exclude_slash_tmp = true",
	} {
		t.Run(setting, func(t *testing.T) {
			const outside = "../made"
			escalation := modelapi.ToolCall("exec_command", map[string]string{"cmd": "touch " + outside, "sandbox_permissions": "require_escalated"})
			script := sequence(modelapi.Text("ok"), modelapi.Shell("touch "+outside), escalation, addFile(outside), modelapi.Text("done"))
			bothWays(t, script, func(t *testing.T, r *agenttest.Rig) {
				r.Start().Ask("before the setting")
				configure(t, r, setting)
				assert.Equal(t, "done", agenttest.Only[agent.TurnEnded](t, r.Restart().Ask("go")).Answer)
				assert.Equal(t, false, r.Exists(outside))
			})
		})
	}
}

func TestASandboxFromTheCommandLineHoldsBehindTheGate(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Shell("touch made"), modelapi.Text("done")))
	r.Launch.Process.Command = append(r.Launch.Process.Command, "-c", readOnly)
	config := read(t, r.Box.CodexConfig())
	events := r.Start().Ask("go")
	assert.Equal(t, []string{"exec_command"}, asked(events))
	ended := agenttest.Only[agent.ToolEnded](t, events)
	assert.Equal(t, true, ended.Call.Failed)
	assert.Contains(t, ended.Output, "touch")
	assert.Equal(t, false, r.Exists("made"))
	assert.Equal(t, nil, agenttest.All[agent.Notice](events))
	assert.Equal(t, config, read(t, r.Box.CodexConfig()))
}

func TestTheGateAndTheUsersRulesBothHold(t *testing.T) {
	for _, setting := range []string{"", `sandbox_mode = "workspace-write"`} {
		t.Run(setting, func(t *testing.T) {
			r := newRig(t, modelapi.Sequence(
				modelapi.Shell("touch denied"), modelapi.Shell("mkdir forbidden"), modelapi.Shell("touch allowed"), modelapi.Text("done"),
			))
			configure(t, r, setting)
			agenttest.WriteFile(t, filepath.Join(r.Box.CodexHome(), "rules/own.rules"),
				"prefix_rule(pattern=['touch'], decision='allow')\nprefix_rule(pattern=['mkdir'], decision='forbidden')\n")
			r.Gate = func(call drover.ToolCall) agent.Decision {
				return agent.Decision{Allow: call.Summary != "touch denied"}
			}
			var failed []bool
			for _, ended := range agenttest.All[agent.ToolEnded](r.Start().Ask("go")) {
				failed = append(failed, ended.Call.Failed)
			}
			assert.Equal(t, []bool{true, true, false}, failed)
			assert.Equal(t, []bool{false, false, true}, []bool{r.Exists("denied"), r.Exists("forbidden"), r.Exists("allowed")})
		})
	}
}

func TestTheUsersHooksKeepTheirTrust(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Shell("touch made"), modelapi.Text("done"), modelapi.Shell("touch blocked"), modelapi.Text("done")))
	configure(t, r, `hooks.PreToolUse = [{hooks = [{type = "command", command = "echo not today >&2; exit 2"}]}]`)
	r.Start().Ask("while the hook is not trusted")
	assert.Equal(t, true, r.Exists("made"))

	var listed hookList
	assert.NoError(t, withClient(t, r, func(c client) (err error) {
		listed, err = await[hookList](c, "hooks/list", struct{}{})
		return err
	}))
	own := listed.Data[0].Hooks[0]
	configure(t, r, fmt.Sprintf("hooks.state.%q.trusted_hash = %q", own.Key, own.CurrentHash))
	assert.Equal(t, []string{"exec_command"}, asked(r.Restart().Ask("once it is")))
	assert.Equal(t, false, r.Exists("blocked"))
	assert.Contains(t, heard(r.API.Await(4)), "not today")
}

func TestTheProbeFindsAHookThatCannotRun(t *testing.T) {
	r := newRig(t, nil)
	err := withClient(t, r, func(c client) error {
		return c.execute(hookCommand{os.Args[0], "codex-hook", filepath.Join(r.Box.Tmp, "none")}, noSandbox)
	})
	assert.Contains(t, fmt.Sprint(err), "cannot reach drover's gate")
}

// withClient talks to a Codex that has no hooks of drover's.
func withClient(t *testing.T, r *agenttest.Rig, use func(client) error) error {
	t.Helper()
	spec, tr := r.Launch.Process, newTranslator(r.Launch)
	spec.Command = []string{spec.Command[0], "app-server"}
	conn, err := relay.Start(t.Context(), spec, nil, relay.Protocol[*frame]{
		Parse: parseFrame, Translator: tr,
		Handshake: func(next func() (*frame, bool)) (_ agent.Greeting, err error) {
			c := client{tr, next, slog.Default()}
			if _, err = await[json.RawMessage](c, "initialize", json.RawMessage(`{"clientInfo":{"name":"test","version":"1"}}`)); err == nil {
				err = use(c)
			}
			return agent.Greeting{}, err
		},
	})
	if err == nil {
		agenttest.Shut(conn)
	}
	return err
}

func TestCallsThatMissTheGateAreAnnouncedAndRecorded(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Shell("echo hello"), modelapi.Text("done")))
	configure(t, r, hooksOff+"\n"+readOnly)
	events := r.Start().Ask("go")
	assert.Equal[agent.Event](t, agenttest.Only[agent.Notice](t, events), events[1])
	assert.Contains(t, agenttest.Only[agent.Notice](t, events).Text, "inside your sandbox do not pass the gate")
	assert.Equal(t, nil, asked(events))
	assert.Equal(t, "echo hello", agenttest.Only[agent.ToolStarted](t, events).Call.Summary)
	assert.Equal(t, commandCall("echo hello", r.Box.Work), agenttest.Only[agent.ToolEnded](t, events).Full)
}
