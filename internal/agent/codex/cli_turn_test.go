package codex

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
)

func addFile(name string) modelapi.Reply {
	return modelapi.Freeform("apply_patch", "*** Begin Patch\n*** Add File: "+name+"\n+text\n*** End Patch\n")
}

// inBackground runs a command that outlasts the call.
func inBackground(command string) modelapi.Reply {
	return modelapi.ToolCall("exec_command", map[string]any{"cmd": command, "yield_time_ms": 250})
}

func TestADeniedPatchNamesItsPathAndTheModelHearsWhy(t *testing.T) {
	r := newRig(t, modelapi.Sequence(addFile("new.txt"), modelapi.Text("very well"))).Start()
	r.Gate = func(drover.ToolCall) agent.Decision { return agent.Decision{Reason: "Not on Fridays."} }
	events := r.Ask("go")
	call := agenttest.Only[agent.ToolAsks](t, events).Call
	same(t, call, drover.ToolCall{ID: call.ID, Name: "apply_patch", Kind: drover.ToolEdit, Summary: filepath.Join(r.Box.Work, "new.txt")})
	same(t, agenttest.Only[agent.TurnEnded](t, events), agent.TurnEnded{Kind: recovery.Answered, Answer: "very well"})
	same(t, r.Exists("new.txt"), false)

	next := r.API.Await(2)
	same(t, next.ToolResults()[0].Failed, true)
	same(t, slices.ContainsFunc(next.Messages, func(m modelapi.Message) bool {
		return strings.Contains(strings.Join(m.Texts, ""), "Not on Fridays.")
	}), true)
}

func TestTheUsersSandboxHolds(t *testing.T) {
	for _, setting := range []string{
		`sandbox_mode = "read-only"`,
		`default_permissions = ":read-only"`,
		`sandbox_mode = "workspace-write"` + "\nsandbox_workspace_write.exclude_slash_tmp = true",
	} {
		t.Run(setting, func(t *testing.T) {
			const outside = "../made"
			escalation := modelapi.ToolCall("exec_command", map[string]string{"cmd": "touch " + outside, "sandbox_permissions": "require_escalated"})
			r := newRig(t, modelapi.Sequence(modelapi.Text("ok"), modelapi.Shell("touch "+outside), escalation, addFile(outside), modelapi.Text("done")))
			r.Start().Ask("before the setting")
			configure(t, r, setting)
			same(t, agenttest.Only[agent.TurnEnded](t, r.Restart().Ask("go")).Answer, "done")
			same(t, r.Exists(outside), false)
		})
	}
}

func TestASubagentIsGatedAndWaitedFor(t *testing.T) {
	answered := make(chan struct{})
	spawn := modelapi.ToolCall("spawn_agent", map[string]string{"task_name": "sub", "message": "work", "fork_turns": "none"})
	parent := modelapi.Sequence(spawn, modelapi.Text("parent"))
	child := modelapi.Sequence(modelapi.Shell("touch made").After(answered), modelapi.Text("child"))
	r := newRig(t, func(request modelapi.Request) modelapi.Reply {
		if request.Count("the person's words") > 0 {
			return parent(request)
		}
		return child(request)
	})
	r.Launch.Model = "gpt-6.2-sol"
	r.Start().Deliver(agent.Prompt{Text: "the person's words"})
	events := r.Until(agenttest.Is[agent.Notice])
	close(answered)
	events = append(events, r.Finish()...)

	same(t, agenttest.Only[agent.ToolAsks](t, events).Call.Subagent, true)
	same(t, events.Text(), "parent")
	same(t, events.Spent().Tokens, 4*(modelapi.InputTokens+modelapi.OutputTokens))
	same(t, agenttest.Only[agent.TurnEnded](t, events), agent.TurnEnded{Kind: recovery.Answered, Answer: "parent"})
	same(t, r.Exists("made"), true)
}

func TestABackgroundCommandIsWaitedFor(t *testing.T) {
	r := newRig(t, modelapi.Sequence(inBackground("until test -e go; do sleep 0.05; done"), modelapi.Text("started"))).Start()
	r.Deliver(agent.Prompt{Text: "go"})
	r.Until(agenttest.Is[agent.Notice])
	agenttest.WriteFile(t, filepath.Join(r.Box.Work, "go"), "")
	events := r.Finish()
	same(t, agenttest.Only[agent.ToolEnded](t, events).Call.Failed, false)
	same(t, agenttest.Only[agent.TurnEnded](t, events), agent.TurnEnded{Kind: recovery.Answered, Answer: "started"})
}

func TestAnInterruptedCommandLeavesTheProcessUnfit(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Shell("echo > began; sleep 600"))).Start()
	began := filepath.Join(r.Box.Work, "began")
	check(t, syscall.Mkfifo(began, 0o600))
	r.Deliver(agent.Prompt{Text: "go"})
	agenttest.Only[agent.ToolAsks](t, r.Until(agenttest.Is[agent.ToolAsks])).Answer(agent.Decision{Allow: true})
	read(t, began)
	r.Conn.Interrupt()
	same(t, agenttest.Only[agent.TurnEnded](t, r.Finish()), agent.TurnEnded{Kind: recovery.Interrupted, Unfit: true})
}

func TestALongRetryBecomesTheTurnsError(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Error(modelapi.Failure{Status: http.StatusTooManyRequests, RetryAfter: time.Hour})))
	r.Launch.RetryPatience = 50 * time.Millisecond
	events := r.Start().Ask("go")
	contains(t, agenttest.Only[agent.Notice](t, events).Text, "429")
	ended := agenttest.Only[agent.TurnEnded](t, events)
	same(t, ended.Kind, recovery.Errored)
	same(t, ended.Report.Status, http.StatusTooManyRequests)
}

func TestAnOverflowIsCompactedInSilence(t *testing.T) {
	r := newRig(t, modelapi.Sequence(
		modelapi.Error(modelapi.Failure{Status: http.StatusBadRequest, Type: "context_length_exceeded"}),
		modelapi.Text("summary"), modelapi.Text("answer"),
	)).Start()
	events := r.Ask("first")
	same(t, agenttest.Only[agent.TurnEnded](t, events).Report.Class, drover.FailureContext)
	same(t, events.Spent().Tokens, 0)

	r.Deliver(agent.Prompt{Text: "second", CompactFirst: true})
	events = r.Finish()
	same(t, events.Text(), "answer")
	same(t, events.Spent().Tokens, 2*(modelapi.InputTokens+modelapi.OutputTokens))
	same(t, r.API.Await(2).Compaction, true)
	same(t, r.API.Await(3).LastUserText(), "second")
}

func TestWhatAPromptMayHold(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Text("ok"))).Start()
	same(t, agenttest.Only[agent.Undelivered](t, r.Ask(strings.Repeat("x", 1<<20+1))).Kind, drover.RejectedProviderRejected)

	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	r.Deliver(agent.Prompt{Text: "look", Attachments: []agent.Attachment{
		{Name: "a.png", MediaType: "image/png", Data: picture.Bytes()},
		{Name: "b.txt", MediaType: "text/plain", Data: []byte("the file's words")},
	}})
	r.Finish()
	same(t, r.API.Await(1).MediaTypes(), []string{"image/png"})
	same(t, r.API.Await(1).Count("the file's words"), 1)
}
