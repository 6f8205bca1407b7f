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
	r := newRig(t, modelapi.Sequence(addFile("new.txt"), modelapi.Text("very well"))).start()
	r.gate = func(drover.ToolCall) agent.Decision { return agent.Decision{Reason: "Not on Fridays."} }
	events := r.ask("go")
	call := only[agent.ToolAsks](t, events).Call
	same(t, call, drover.ToolCall{ID: call.ID, Name: "apply_patch", Kind: drover.ToolEdit, Summary: filepath.Join(r.box.Work, "new.txt")})
	same(t, only[agent.TurnEnded](t, events), agent.TurnEnded{Kind: recovery.Answered, Answer: "very well"})
	same(t, r.exists("new.txt"), false)

	next := r.api.Await(2)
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
			r.start().ask("before the setting")
			same(t, only[agent.TurnEnded](t, r.configure(setting).restart().ask("go")).Answer, "done")
			same(t, r.exists(outside), false)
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
	r.launch.Model = "gpt-6.2-sol"
	r.start().deliver(agent.Prompt{Text: "the person's words"})
	events := r.until(is[agent.Notice])
	close(answered)
	events = append(events, r.until(endsTurn)...)

	same(t, only[agent.ToolAsks](t, events).Call.Subagent, true)
	same(t, events.text(), "parent")
	same(t, events.tokens(), 4*(modelapi.InputTokens+modelapi.OutputTokens))
	same(t, only[agent.TurnEnded](t, events), agent.TurnEnded{Kind: recovery.Answered, Answer: "parent"})
	same(t, r.exists("made"), true)
}

func TestABackgroundCommandIsWaitedFor(t *testing.T) {
	r := newRig(t, modelapi.Sequence(inBackground("until test -e go; do sleep 0.05; done"), modelapi.Text("started"))).start()
	r.deliver(agent.Prompt{Text: "go"})
	r.until(is[agent.Notice])
	write(t, filepath.Join(r.box.Work, "go"), "")
	events := r.until(endsTurn)
	same(t, only[agent.ToolEnded](t, events).Call.Failed, false)
	same(t, only[agent.TurnEnded](t, events), agent.TurnEnded{Kind: recovery.Answered, Answer: "started"})
}

func TestAnInterruptedCommandLeavesTheProcessUnfit(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Shell("echo > began; sleep 600"))).start()
	began := filepath.Join(r.box.Work, "began")
	check(t, syscall.Mkfifo(began, 0o600))
	r.deliver(agent.Prompt{Text: "go"})
	only[agent.ToolAsks](t, r.until(is[agent.ToolAsks])).Answer(agent.Decision{Allow: true})
	read(t, began)
	r.conn.Interrupt()
	same(t, only[agent.TurnEnded](t, r.until(endsTurn)), agent.TurnEnded{Kind: recovery.Interrupted, Unfit: true})
}

func TestALongRetryBecomesTheTurnsError(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Error(modelapi.Failure{Status: http.StatusTooManyRequests, RetryAfter: time.Hour})))
	r.launch.RetryPatience = 50 * time.Millisecond
	events := r.start().ask("go")
	contains(t, only[agent.Notice](t, events).Text, "429")
	ended := only[agent.TurnEnded](t, events)
	same(t, ended.Kind, recovery.Errored)
	same(t, ended.Report.Status, http.StatusTooManyRequests)
}

func TestAnOverflowIsCompactedInSilence(t *testing.T) {
	r := newRig(t, modelapi.Sequence(
		modelapi.Error(modelapi.Failure{Status: http.StatusBadRequest, Type: "context_length_exceeded"}),
		modelapi.Text("summary"), modelapi.Text("answer"),
	)).start()
	events := r.ask("first")
	same(t, only[agent.TurnEnded](t, events).Report.Class, drover.FailureContext)
	same(t, events.tokens(), 0)

	r.deliver(agent.Prompt{Text: "second", CompactFirst: true})
	events = r.until(endsTurn)
	same(t, events.text(), "answer")
	same(t, events.tokens(), 2*(modelapi.InputTokens+modelapi.OutputTokens))
	same(t, r.api.Await(2).Compaction, true)
	same(t, r.api.Await(3).LastUserText(), "second")
}

func TestWhatAPromptMayHold(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Text("ok"))).start()
	same(t, only[agent.Undelivered](t, r.ask(strings.Repeat("x", 1<<20+1))).Kind, drover.RejectedProviderRejected)

	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	r.deliver(agent.Prompt{Text: "look", Attachments: []agent.Attachment{
		{Name: "a.png", MediaType: "image/png", Data: picture.Bytes()},
		{Name: "b.txt", MediaType: "text/plain", Data: []byte("the file's words")},
	}})
	r.until(endsTurn)
	same(t, r.api.Await(1).MediaTypes(), []string{"image/png"})
	same(t, r.api.Await(1).Count("the file's words"), 1)
}
