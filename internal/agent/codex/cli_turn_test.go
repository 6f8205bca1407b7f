package codex

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func addFile(name string) modelapi.Reply {
	return modelapi.Freeform("apply_patch", "*** Begin Patch\n*** Add File: "+name+"\n+text\n*** End Patch\n")
}

// inBackground runs a command that outlasts the call.
func inBackground(command string) modelapi.Reply {
	return modelapi.ToolCall("exec_command", map[string]any{"cmd": command, "yield_time_ms": 250})
}

func TestASubagentIsGatedAndWaitedFor(t *testing.T) {
	answered := make(chan struct{})
	parent := modelapi.Sequence(modelapi.SpawnAgent(task), modelapi.Text("parent"))
	child := modelapi.Sequence(modelapi.Shell("touch made").After(answered), modelapi.Text("child"))
	r := newRig(t, family(parent, child))
	r.Launch.Model = scriptingModel
	r.Start().Deliver(agent.Prompt{Text: "go"})
	events := r.Until(agenttest.Is[agent.Notice])
	close(answered)
	events = append(events, r.Finish()...)

	assert.Equal(t, []string{"spawn_agent", "exec_command by a subagent"}, asked(events))
	assert.Equal(t, "parent", events.Text())
	assert.Equal(t, 4*(modelapi.InputTokens+modelapi.OutputTokens), events.Spent().Tokens)
	assert.Equal(t, agent.TurnEnded{Kind: recovery.Answered, Answer: "parent"}, agenttest.Only[agent.TurnEnded](t, events))
	assert.Equal(t, true, r.Exists("made"))
}

func TestABackgroundCommandIsWaitedFor(t *testing.T) {
	r := newRig(t, modelapi.Sequence(inBackground("until test -e go; do sleep 0.05; done"), modelapi.Text("started"))).Start()
	r.Deliver(agent.Prompt{Text: "go"})
	r.Until(agenttest.Is[agent.Notice])
	agenttest.WriteFile(t, filepath.Join(r.Box.Work, "go"), "")
	events := r.Finish()
	assert.Equal(t, false, agenttest.Only[agent.ToolEnded](t, events).Call.Failed)
	assert.Equal(t, agent.TurnEnded{Kind: recovery.Answered, Answer: "started"}, agenttest.Only[agent.TurnEnded](t, events))
}

func TestAnInterruptedCommandLeavesTheProcessUnfit(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Shell("echo > began; sleep 600"))).Start()
	began := filepath.Join(r.Box.Work, "began")
	assert.NoError(t, syscall.Mkfifo(began, 0o600))
	r.Deliver(agent.Prompt{Text: "go"})
	agenttest.Only[agent.ToolAsks](t, r.Until(agenttest.Is[agent.ToolAsks])).Answer(agent.Decision{Allow: true})
	read(t, began)
	r.Conn.Interrupt()
	assert.Equal(t, agent.TurnEnded{Kind: recovery.Interrupted, Unfit: true}, agenttest.Only[agent.TurnEnded](t, r.Finish()))
}

func TestALongRetryBecomesTheTurnsError(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Error(modelapi.Failure{Status: http.StatusTooManyRequests, RetryAfter: time.Hour})))
	r.Launch.RetryPatience = 50 * time.Millisecond
	events := r.Start().Ask("go")
	assert.Contains(t, agenttest.Only[agent.Notice](t, events).Text, "429")
	ended := agenttest.Only[agent.TurnEnded](t, events)
	assert.Equal(t, recovery.Errored, ended.Kind)
	assert.Equal(t, http.StatusTooManyRequests, ended.Report.Status)
}

func TestAnOverflowIsCompactedInSilence(t *testing.T) {
	r := newRig(t, modelapi.Sequence(
		modelapi.Error(modelapi.Failure{Status: http.StatusBadRequest, Type: "context_length_exceeded"}),
		modelapi.Text("summary"), modelapi.Text("answer"),
	)).Start()
	events := r.Ask("first")
	assert.Equal(t, drover.FailureContext, agenttest.Only[agent.TurnEnded](t, events).Report.Class)
	assert.Equal(t, 0, events.Spent().Tokens)

	r.Deliver(agent.Prompt{Text: "second", CompactFirst: true})
	events = r.Finish()
	assert.Equal(t, "answer", events.Text())
	assert.Equal(t, 2*(modelapi.InputTokens+modelapi.OutputTokens), events.Spent().Tokens)
	assert.Equal(t, true, r.API.Await(2).Compaction)
	assert.Equal(t, "second", r.API.Await(3).LastUserText())
}

func TestWhatAPromptMayHold(t *testing.T) {
	r := newRig(t, modelapi.Sequence(modelapi.Text("ok"))).Start()
	assert.Equal(t, drover.RejectedProviderRejected, agenttest.Only[agent.Undelivered](t, r.Ask(strings.Repeat("x", 1<<20+1))).Kind)

	var picture bytes.Buffer
	assert.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	r.Deliver(agent.Prompt{Text: "look", Attachments: []agent.Attachment{
		{Name: "a.png", MediaType: "image/png", Data: picture.Bytes()},
		{Name: "b.txt", MediaType: "text/plain", Data: []byte("the file's words")},
	}})
	r.Finish()
	assert.Equal(t, []string{"image/png"}, r.API.Await(1).MediaTypes())
	assert.Equal(t, 1, r.API.Await(1).Count("the file's words"))
}
