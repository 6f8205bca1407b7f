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
	"github.com/drover-sh/drover/internal/rules/recovery"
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
	r.launch.Model = "claude-sonnet-5-6"
	r.start()
	greeting := r.conn.Greeting()
	same(t, greeting, agent.Greeting{
		Conversation: greeting.Conversation, Version: Adapter{}.Traits().TestedVersion, Payer: "API key from ANTHROPIC_API_KEY", Resumes: true,
	})

	turn := r.ask("hello")
	same[agent.Event](t, turn[0], only[agent.Receipt](t, turn))
	same(t, turn.text(), "First this.\n\n"+quote)
	same(t, only[agent.TurnEnded](t, turn), answered(quote))
	if spent := turn.spent(); spent.Tokens != 330 || spent.CostMicroUSD == 0 || len(all[agent.Thinking](turn)) == 0 {
		t.Errorf("the turn is %+v", turn)
	}
	request := r.api.Await(1)
	same(t, []string{request.Model, request.Key, request.LastUserText()}, []string{r.launch.Model, string(sandbox.APIKey), "hello"})

	same(t, only[agent.TurnEnded](t, r.ask("say nothing")), agent.TurnEnded{Kind: recovery.Silent})
}

func TestCLIToolsPassTheGate(t *testing.T) {
	type option struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	}
	type question struct {
		Question string   `json:"question"`
		Header   string   `json:"header"`
		Options  []option `json:"options"`
		Multi    bool     `json:"multiSelect"`
	}
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(
		modelapi.Blocks(modelapi.Text("Working."), bash("touch allowed; echo made")),
		bash("touch denied"),
		bash("touch forbidden"),
		modelapi.ToolCall("AskUserQuestion", map[string][]question{"questions": {{"Which?", "Pick", []option{{"A", "a"}, {"B", "b"}}, false}}}),
		modelapi.ToolCall("NoSuchTool", struct{}{}),
		modelapi.Text("Done."),
	))
	write(t, filepath.Join(r.box.ClaudeConfig(), "settings.json"),
		`{"permissions":{"allow":["Bash(touch denied)"],"deny":["Bash(touch forbidden)"]}}`)
	r.gate = func(call drover.ToolCall) agent.Decision {
		return agent.Decision{Allow: call.Summary != "touch denied", Reason: "not that one"}
	}
	// Under these the CLI would call no hook, or not stream what we read.
	r.launch.Process.Env = append(r.launch.Process.Env, "CLAUDE_CODE_SIMPLE=1", "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=0")
	turn := r.start().ask("go")

	same(t, []bool{r.exists("allowed"), r.exists("denied"), r.exists("forbidden")}, []bool{true, false, false})
	same(t, []int{len(all[agent.ToolStarted](turn)), len(all[agent.ToolAsks](turn))}, []int{5, 4})
	ended := all[agent.ToolEnded](turn)
	if len(ended) != 5 {
		t.Fatalf("the turn is %+v", turn)
	}
	same(t, ended[0], agent.ToolEnded{Output: "made", Call: drover.ToolCall{
		ID: ended[0].Call.ID, Name: "Bash", Kind: drover.ToolExecute, Summary: "touch allowed; echo made",
	}})
	told := r.api.Await(6).ToolResults()
	for i, want := range []string{"made", "not that one", "denied", deniedNobodyThere, "No such tool"} {
		contains(t, told[i].Text, want)
		same(t, ended[i].Call.Failed, i > 0)
	}
	same(t, turn.text(), "Working.Done.")
	same(t, turn.spent().Tokens, 6*callTokens)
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
	}).start()
	r.conn.Interrupt()

	r.deliver(agent.Prompt{Text: "hang"})
	r.api.Await(1)
	r.conn.Interrupt()
	same(t, only[agent.TurnEnded](t, r.until(endsTurn)), agent.TurnEnded{Kind: recovery.Interrupted})

	r.deliver(agent.Prompt{Text: "use a tool"})
	held := only[agent.ToolAsks](t, r.until(is[agent.ToolAsks]))
	r.conn.Interrupt()
	turn := r.until(endsTurn)
	held.Answer(agent.Decision{Allow: true})
	same(t, only[agent.ToolEnded](t, turn).Call.Failed, true)
	same(t, only[agent.TurnEnded](t, turn).Kind, recovery.Interrupted)

	// Whichever the CLI reads first, the turn must end.
	for range 5 {
		r.deliver(agent.Prompt{Text: "hang"})
		r.conn.Interrupt()
		turn = r.until(endsTurn)
		if len(all[agent.Receipt](turn)) == 0 {
			same(t, only[agent.Undelivered](t, turn).Kind, drover.RejectedCancelled)
		} else {
			same(t, only[agent.TurnEnded](t, turn).Kind, recovery.Interrupted)
		}
	}

	same(t, only[agent.TurnEnded](t, r.ask("and now?")), answered("fine"))
	same(t, r.exists("late"), false)
}

func TestCLIWaitsForABackgroundSubagent(t *testing.T) {
	type agentInput struct {
		Description string `json:"description"`
		Prompt      string `json:"prompt"`
		Type        string `json:"subagent_type"`
	}
	mainAnswered := make(chan struct{})
	main := modelapi.Sequence(
		modelapi.ToolCall("Agent", agentInput{"look", "SUBTASK", "general-purpose"}),
		modelapi.Text("Started."), modelapi.Text("Finished."),
	)
	subagent := modelapi.Sequence(bash("touch sub").After(mainAnswered), modelapi.Text("private report"))
	r := newRig(t, sandbox.APIKey, func(request modelapi.Request) modelapi.Reply {
		if request.Count("delegate this") == 0 {
			return subagent(request)
		}
		return main(request)
	})
	r.launch.BackgroundGrace = 0
	r.start().deliver(agent.Prompt{Text: "delegate this"})
	turn := r.until(func(event agent.Event) bool { return record{event}.spent().CostMicroUSD > 0 })
	close(mainAnswered)
	turn = append(turn, r.until(endsTurn)...)

	same(t, only[agent.TurnEnded](t, turn), answered("Finished."))
	same(t, turn.text(), "Started.\n\nFinished.")
	same(t, turn.spent().Tokens, 5*callTokens)
	if asks := all[agent.ToolAsks](turn); len(asks) != 2 || asks[0].Call.Subagent || !asks[1].Call.Subagent || !r.exists("sub") {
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
	r := newRig(t, sandbox.APIKey, backgroundScript()).start()
	r.deliver(agent.Prompt{Text: "go"})
	same(t, only[agent.Notice](t, r.until(is[agent.Notice])).Quiet, r.launch.BackgroundGrace)
	write(t, filepath.Join(r.box.Work, "go"), "")
	same(t, only[agent.TurnEnded](t, r.until(endsTurn)), answered("Finished."))
}

func TestCLIBackgroundCommandOutlastsItsGrace(t *testing.T) {
	r := newRig(t, sandbox.APIKey, backgroundScript())
	r.launch.BackgroundGrace = 1
	same(t, only[agent.TurnEnded](t, r.start().ask("go")), agent.TurnEnded{Kind: recovery.Answered, Answer: "Started.", Unfit: true})
}

func TestCLISlashCommands(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("fine"))).start()

	same(t, only[agent.TurnEnded](t, r.ask("/compact")).Report.Class, drover.FailureInvalid)
	for i, prompt := range []string{"/tmp/x.go is broken", "/tmp is full", "/config/app.toml is wrong", "/init.sh fails", "/nosuch thing"} {
		same(t, only[agent.TurnEnded](t, r.ask(prompt)), answered("fine"))
		contains(t, r.api.Await(i+1).LastUserText(), prompt)
	}

	refused := r.ask("/login")
	same(t, refused, record{agent.Undelivered{Kind: drover.RejectedCommandRefused, Detail: "/login isn't available in this environment."}})

	local := r.ask("/context")
	contains(t, local.text(), "Context Usage")
	same(t, only[agent.TurnEnded](t, local), answered(local.text()))

	cleared := r.ask("/clear")
	same(t, only[agent.TurnEnded](t, cleared), answered(""))
	r.ask("after the clearing")
	shut(r.conn)
	r.launch.Conversation, r.launch.Established = only[agent.Moved](t, cleared).Conversation, true
	r.start().ask("and then")
	last := r.api.Await(7)
	same(t, []int{last.Count("after the clearing"), last.Count("is broken")}, []int{1, 0})
}

func TestCLIPromptBlockedByTheUsersHook(t *testing.T) {
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("fine")))
	write(t, filepath.Join(r.box.ClaudeConfig(), "settings.json"),
		`{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"echo not today >&2; exit 2"}]}]}}`)
	rejected := only[agent.Undelivered](t, r.start().ask("hello"))
	same(t, rejected.Kind, drover.RejectedProviderRejected)
	contains(t, rejected.Detail, "not today")
	same(t, len(r.api.Requests()), 0)
}

func TestCLIAttachments(t *testing.T) {
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	r := newRig(t, sandbox.APIKey, modelapi.Sequence(modelapi.Text("seen"))).start()
	for i, prompt := range []string{"look", "/tmp/x.go is broken", ""} {
		r.deliver(agent.Prompt{Text: prompt, Attachments: []agent.Attachment{
			{Name: "a.png", MediaType: "image/png", Data: picture.Bytes()},
			{Name: "b.pdf", MediaType: "application/pdf", Data: []byte("%PDF-1.4\n%%EOF\n")},
			{Name: "c.txt", MediaType: "text/plain", Data: []byte("the notes")},
		}})
		same(t, only[agent.TurnEnded](t, r.until(endsTurn)), answered("seen"))
		request := r.api.Await(i + 1)
		same(t, request.MediaTypes()[2*i:], []string{"image/png", "application/pdf"})
		same(t, request.Count("the notes"), i+1)
	}
}

func TestCLICompactsFirst(t *testing.T) {
	r := newRig(t, sandbox.APIKey, func(request modelapi.Request) modelapi.Reply {
		if request.Compaction {
			return modelapi.Text("<summary>the gist</summary>")
		}
		return modelapi.Text("fine")
	}).start()

	// With nothing to compact, the prompt still goes out.
	r.deliver(agent.Prompt{Text: "the long beginning", CompactFirst: true})
	same(t, r.until(endsTurn).text(), "fine")
	r.ask("the middle")

	r.deliver(agent.Prompt{Text: "carry on", CompactFirst: true})
	turn := r.until(endsTurn)
	only[agent.Receipt](t, turn)
	same(t, turn.text(), "fine")
	same(t, turn.spent().Tokens, 2*callTokens)
	last := r.api.Await(4)
	same(t, []int{last.Count("the gist"), last.Count("the long beginning"), last.Count("carry on")}, []int{1, 0, 1})
}
