package claude

import (
	"bytes"
	"image"
	"image/png"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const callTokens = modelapi.InputTokens + modelapi.OutputTokens

type bashInput struct {
	Command    string `json:"command"`
	Background bool   `json:"run_in_background,omitempty"`
}

func bash(command string) modelapi.Reply {
	return modelapi.ToolCall("Bash", bashInput{Command: command})
}

func answered(answer string) agent.TurnEnded {
	return agent.TurnEnded{Kind: recovery.Answered, Answer: answer}
}

func TestCLIAnswers(t *testing.T) {
	const quote = "You've hit your 5-hour limit · resets 7am (UTC)"
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(
		modelapi.Blocks(modelapi.Thinking("let me see"), modelapi.Text("First this."), modelapi.Text(quote)).
			Using(modelapi.Usage{Input: 10, Output: 20, CacheRead: 300}),
		modelapi.Reply{},
	))
	r.Launch.Model = "claude-sonnet-5-6"
	r.Start()
	greeting := r.Conn.Greeting()
	assert.Equal(t, agent.Greeting{
		Conversation: greeting.Conversation, Version: Adapter{}.Traits().TestedVersion, Payer: "API key from ANTHROPIC_API_KEY", Resumes: true,
	}, greeting)

	turn := r.Ask("hello")
	assert.Equal[agent.Event](t, agenttest.Only[agent.Receipt](t, turn), turn[0])
	assert.Equal(t, "First this.\n\n"+quote, turn.Text())
	assert.Equal(t, answered(quote), agenttest.Only[agent.TurnEnded](t, turn))
	if spent := turn.Spent(); spent.Tokens != 330 || spent.CostMicroUSD == 0 || len(agenttest.All[agent.Thinking](turn)) == 0 {
		t.Errorf("the turn is %+v", turn)
	}
	request := r.API.Await(1)
	assert.Equal(t, []string{r.Launch.Model, string(sandbox.APIKey), "hello"}, []string{request.Model, request.Key, request.LastUserText()})

	assert.Equal(t, agent.TurnEnded{Kind: recovery.Silent}, agenttest.Only[agent.TurnEnded](t, r.Ask("say nothing")))
}

func TestCLIToolsPassTheGate(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(
		modelapi.Blocks(modelapi.Text("Working."), bash("touch allowed; echo made")),
		bash("touch denied"),
		bash("touch forbidden"),
		modelapi.Question("Which?", "A", "B"),
		modelapi.ToolCall("NoSuchTool", struct{}{}),
		modelapi.Text("Done."),
	))
	agenttest.WriteFile(t, filepath.Join(r.Box.ClaudeConfig(), "settings.json"),
		`{"permissions":{"allow":["Bash(touch denied)"],"deny":["Bash(touch forbidden)"]}}`)
	r.Gate = func(call drover.ToolCall) agent.Decision {
		return agent.Decision{Allow: call.Summary != "touch denied", Reason: "not that one"}
	}
	// Under these the CLI would call no hook, or not stream what we read.
	r.Launch.Process.Env = append(r.Launch.Process.Env, "CLAUDE_CODE_SIMPLE=1", "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=0")
	turn := r.Start().Ask("go")

	assert.Equal(t, []bool{true, false, false}, []bool{r.Exists("allowed"), r.Exists("denied"), r.Exists("forbidden")})
	assert.Equal(t, []int{5, 4}, []int{len(agenttest.All[agent.ToolStarted](turn)), len(agenttest.All[agent.ToolAsks](turn))})
	ended := agenttest.All[agent.ToolEnded](turn)
	if len(ended) != 5 {
		t.Fatalf("the turn is %+v", turn)
	}
	assert.Equal(t, agent.ToolEnded{Output: "made", Full: agenttest.All[agent.ToolAsks](turn)[0].Full, Call: drover.ToolCall{
		ID: ended[0].Call.ID, Name: "Bash", Kind: drover.ToolExecute, Summary: "touch allowed; echo made",
	}}, ended[0])
	told := r.API.Await(6).ToolResults()
	for i, want := range []string{"made", "not that one", "denied", deniedNobodyThere, "No such tool"} {
		assert.Contains(t, told[i].Text, want)
		assert.Equal(t, i > 0, ended[i].Call.Failed)
	}
	assert.Equal(t, "Working.Done.", turn.Text())
	assert.Equal(t, 6*callTokens, turn.Spent().Tokens)
}

func TestCLIInterrupts(t *testing.T) {
	r := newRig(t, sandbox.APIKey, func(request modelapi.Request) modelapi.Reply {
		switch last := request.LastUserText(); {
		case strings.HasSuffix(last, "hang"):
			return modelapi.Hang()
		case strings.HasSuffix(last, "use a tool"):
			return bash("touch late")
		default:
			return modelapi.Text("fine")
		}
	}).Start()
	r.Conn.Interrupt()

	r.Deliver(agent.Prompt{Text: "hang"})
	r.API.Await(1)
	r.Conn.Interrupt()
	assert.Equal(t, agent.TurnEnded{Kind: recovery.Interrupted}, agenttest.Only[agent.TurnEnded](t, r.Finish()))

	r.Deliver(agent.Prompt{Text: "use a tool"})
	held := agenttest.Only[agent.ToolAsks](t, r.Until(agenttest.Is[agent.ToolAsks]))
	r.Conn.Interrupt()
	turn := r.Finish()
	held.Answer(agent.Decision{Allow: true})
	assert.Equal(t, true, agenttest.Only[agent.ToolEnded](t, turn).Call.Failed)
	assert.Equal(t, recovery.Interrupted, agenttest.Only[agent.TurnEnded](t, turn).Kind)

	// Whichever the CLI reads first, the turn must end.
	for range 5 {
		r.Deliver(agent.Prompt{Text: "hang"})
		r.Conn.Interrupt()
		turn = r.Finish()
		if len(agenttest.All[agent.Receipt](turn)) == 0 {
			assert.Equal(t, drover.RejectedCancelled, agenttest.Only[agent.Undelivered](t, turn).Kind)
		} else {
			assert.Equal(t, recovery.Interrupted, agenttest.Only[agent.TurnEnded](t, turn).Kind)
		}
	}

	assert.Equal(t, answered("fine"), agenttest.Only[agent.TurnEnded](t, r.Ask("and now?")))
	assert.Equal(t, false, r.Exists("late"))
}

func TestCLIWaitsForABackgroundSubagent(t *testing.T) {
	mainAnswered := make(chan struct{})
	main := modelapi.Sequence(
		modelapi.Delegate("SUBTASK"),
		modelapi.Text("Started."), modelapi.Text("Finished."),
	)
	subagent := modelapi.Sequence(bash("touch sub").After(mainAnswered), modelapi.Text("private report"))
	r := newRig(t, sandbox.APIKey, main.WithSubagent("SUBTASK", subagent))
	r.Launch.BackgroundGrace = 0
	r.Start().Deliver(agent.Prompt{Text: "delegate this"})
	turn := r.Until(agenttest.Is[agent.Text])
	close(mainAnswered)
	turn = append(turn, r.Finish()...)

	assert.Equal(t, answered("Finished."), agenttest.Only[agent.TurnEnded](t, turn))
	assert.Equal(t, "Started.\n\nFinished.", turn.Text())
	assert.Equal(t, 5*callTokens, turn.Spent().Tokens)
	if asks := agenttest.All[agent.ToolAsks](turn); len(asks) != 2 || asks[0].Call.Subagent || !asks[1].Call.Subagent || !r.Exists("sub") {
		t.Errorf("the gate saw %+v", asks)
	}
}

func backgroundScript() modelapi.Script {
	return modelapi.Sequence(
		modelapi.ToolCall("Bash", bashInput{"until test -e go; do sleep 0.05; done", true}),
		modelapi.Text("Started."), modelapi.Text("Finished."),
	)
}

func TestCLIWaitsForABackgroundCommand(t *testing.T) {
	r := newRig(t, sandbox.APIKey, backgroundScript()).Start()
	r.Deliver(agent.Prompt{Text: "go"})
	assert.Equal(t, r.Launch.BackgroundGrace, agenttest.Only[agent.Notice](t, r.Until(agenttest.Is[agent.Notice])).Quiet)
	agenttest.WriteFile(t, filepath.Join(r.Box.Work, "go"), "")
	assert.Equal(t, answered("Finished."), agenttest.Only[agent.TurnEnded](t, r.Finish()))
}

func TestCLIBackgroundCommandOutlastsItsGrace(t *testing.T) {
	r := newRig(t, sandbox.APIKey, backgroundScript())
	r.Launch.BackgroundGrace = 1
	assert.Equal(t, agent.TurnEnded{
		Kind: recovery.Answered, Answer: "Started.", Unfit: true, Abandoned: []string{"until test -e go; do sleep 0.05; done"},
	}, agenttest.Only[agent.TurnEnded](t, r.Start().Ask("go")))
}

func TestCLISlashCommands(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("fine"))).Start()

	assert.Equal(t, drover.FailureInvalid, agenttest.Only[agent.TurnEnded](t, r.Ask("/compact")).Report.Class)
	for i, prompt := range []string{"/tmp/x.go is broken", "/tmp is full", "/config/app.toml is wrong", "/init.sh fails", "/nosuch thing"} {
		assert.Equal(t, answered("fine"), agenttest.Only[agent.TurnEnded](t, r.Ask(prompt)))
		assert.Contains(t, r.API.Await(i+1).LastUserText(), prompt)
	}

	refused := r.Ask("/login")
	assert.Equal(t, agenttest.Trace{agent.Undelivered{Kind: drover.RejectedCommandRefused, Detail: "/login isn't available in this environment."}}, refused)

	local := r.Ask("/context")
	assert.Contains(t, local.Text(), "Context Usage")
	assert.Equal(t, answered(local.Text()), agenttest.Only[agent.TurnEnded](t, local))

	cleared := r.Ask("/clear")
	assert.Equal(t, answered(""), agenttest.Only[agent.TurnEnded](t, cleared))
	r.Ask("after the clearing")
	agenttest.Shut(r.Conn)
	r.Launch.Conversation, r.Launch.Established = agenttest.Only[agent.Moved](t, cleared).Conversation, true
	r.Start().Ask("and then")
	last := r.API.Await(7)
	assert.Equal(t, []int{1, 0}, []int{last.Count("after the clearing"), last.Count("is broken")})
}

func TestCLIPromptBlockedByTheUsersHook(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("fine")))
	agenttest.WriteFile(t, filepath.Join(r.Box.ClaudeConfig(), "settings.json"),
		`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo not today >&2; exit 2"}]}]}}`)
	rejected := agenttest.Only[agent.Undelivered](t, r.Start().Ask("hello"))
	assert.Equal(t, drover.RejectedProviderRejected, rejected.Kind)
	assert.Contains(t, rejected.Detail, "not today")
	assert.Equal(t, 0, len(r.API.Requests()))
}

func TestCLIAttachments(t *testing.T) {
	var picture bytes.Buffer
	assert.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("seen"))).Start()
	for i, prompt := range []string{"look", "/tmp/x.go is broken", ""} {
		r.Deliver(agent.Prompt{Text: prompt, Attachments: []agent.Attachment{
			{Name: "a.png", MediaType: "image/png", Data: picture.Bytes()},
			{Name: "b.pdf", MediaType: "application/pdf", Data: []byte("%PDF-1.4\n%%EOF\n")},
			{Name: "c.txt", MediaType: "text/plain", Data: []byte("the notes")},
		}})
		assert.Equal(t, answered("seen"), agenttest.Only[agent.TurnEnded](t, r.Finish()))
		request := r.API.Await(i + 1)
		assert.Equal(t, []string{"image/png", "application/pdf"}, request.MediaTypes()[2*i:])
		assert.Equal(t, i+1, request.Count("the notes"))
	}
}

func TestCLICompactsFirst(t *testing.T) {
	r := newRig(t, sandbox.APIKey, func(request modelapi.Request) modelapi.Reply {
		if request.Compaction {
			return modelapi.Text("<summary>the gist</summary>")
		}
		return modelapi.Text("fine")
	}).Start()

	// With nothing to compact, the prompt still goes out.
	r.Deliver(agent.Prompt{Text: "the long beginning", CompactFirst: true})
	assert.Equal(t, "fine", r.Finish().Text())
	r.Ask("the middle")

	r.Deliver(agent.Prompt{Text: "carry on", CompactFirst: true})
	turn := r.Finish()
	agenttest.Only[agent.Receipt](t, turn)
	assert.Equal(t, "fine", turn.Text())
	assert.Equal(t, 2*callTokens, turn.Spent().Tokens)
	last := r.API.Await(4)
	assert.Equal(t, []int{1, 0, 1}, []int{last.Count("the gist"), last.Count("the long beginning"), last.Count("carry on")})
}
