package e2e_test

import (
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/sys/assert"
)

const continueWords = "ended by an error"

func TestClaudeCarriesATaskThroughErrors(t *testing.T) {
	const task = "write the word kumquat to fruit.txt"
	var resetsAt, resumedAt time.Time
	// Each fault lasts for a whole turn, so the CLI's own retries cannot hide it.
	u, model := claudeCLI(sandbox.Subscription).newUser(t, func(r modelapi.Request) modelapi.Reply {
		switch turn := r.Count(continueWords); {
		case turn == 0:
			return modelapi.Error(modelapi.Failure{Status: 529})
		case turn == 1 && len(r.ToolResults()) == 0:
			return modelapi.Shell("echo kumquat >> fruit.txt")
		case turn == 1:
			return modelapi.Text("half of an answer").Dropped()
		case turn == 2:
			resetsAt = time.Now().Add(3 * time.Second).Truncate(time.Second)
			return modelapi.UsageLimit(resetsAt)
		}
		resumedAt = time.Now()
		return modelapi.Text("The file is written.")
	})

	run := u.exits(0, "run", "--id", "task", task)
	assert.Equal(u, "The file is written.\n", run.stdout.String())
	assert.Contains(u, run.stderr.String(), "paid by", "› Bash echo kumquat",
		"overloaded · continuing at", "1/99", "connection lost", "2/99", "5h usage limit · continuing at", "3/99")
	assert.Equal(u, "kumquat\n", u.read("fruit.txt"))
	for _, request := range model.Requests() {
		assert.Equal(u, 1, request.Count(task))
	}
	if resumedAt.Before(resetsAt) {
		t.Errorf("continued at %s, before the reset at %s", resumedAt, resetsAt)
	}

	m := u.message(0, "show", "task")
	assert.Equal(u, []any{drover.DispatchAccepted, drover.StopNormal, 3, int64(1)}, []any{m.DispatchState, *m.StopReasonID, m.Continues, m.Usage.ToolCalls})
	if m.Usage.Tokens < 2*modelapi.InputTokens || m.Usage.CostMicroUSD == 0 {
		t.Errorf("usage is %+v", m.Usage)
	}
}

func TestClaudeEndingsThatAreNeverContinued(t *testing.T) {
	for name, c := range map[string]struct {
		login  sandbox.Login
		reply  modelapi.Reply
		class  drover.FailureClass
		stop   drover.StopReason
		advice string
	}{
		"401":      {sandbox.APIKey, modelapi.Error(modelapi.Failure{Status: 401}), drover.FailureAuth, drover.StopOther, "sign in"},
		"no login": {sandbox.NoLogin, modelapi.Text("unreachable"), drover.FailureAuth, drover.StopOther, "sign in"},
		"402":      {sandbox.APIKey, modelapi.Error(modelapi.Failure{Status: 402}), drover.FailureBilling, drover.StopOther, "add credit"},
		"refusal":  {sandbox.APIKey, modelapi.Refusal(), "", drover.StopContentFilter, "reword"},
	} {
		t.Run(name, func(t *testing.T) {
			u, model := claudeCLI(c.login).newUser(t, modelapi.Sequence(c.reply))
			run := u.exits(1, "run", "--json", "do it")
			m := decode[drover.Message](run)
			var class drover.FailureClass
			if m.Failure != nil {
				class = m.Failure.Class
			}
			assert.Equal(u, []any{drover.OutcomeFailed, c.class, c.stop, 0}, []any{m.Outcome, class, *m.StopReasonID, m.Continues})
			assert.Contains(u, run.stderr.String(), c.advice)
			for _, request := range model.Requests() {
				assert.Equal(u, 0, request.Count(continueWords))
			}
		})
	}
}

func TestClaudeRetryTakesTheCorrectedKey(t *testing.T) {
	u, model := claudeCLI(sandbox.NoLogin).newUser(t, modelapi.Sequence(modelapi.Text("done")))
	assert.Contains(u, u.exits(1, "doctor").stdout.String(), "not signed in")
	failed := u.message(1, "run", "do it")

	u.env = u.box.ClaudeEnv(model.URL, sandbox.APIKey)
	assert.Contains(u, u.exits(0, "doctor").stdout.String(), "2.1.358", "paid by", "ANTHROPIC_API_KEY", "not installed")
	u.exits(0, "retry", string(failed.ID))
	assert.Equal(u, "done\n", u.exits(0, "wait", string(failed.ID)).stdout.String())
	assert.Equal(u, 1, len(model.Requests()))
}

func TestClaudeMayQuoteALimitMessage(t *testing.T) {
	const quote = "You've hit your 5-hour limit · resets 11pm (UTC)"
	u, model := claudeCLI(sandbox.Subscription).newUser(t, modelapi.Sequence(modelapi.Text(quote).NearLimit(0.95, time.Now().Add(time.Hour))))
	m := u.message(0, "run", "what does the log say?")
	assert.Equal(u, []any{quote, 0, 1}, []any{m.Text, m.Continues, len(model.Requests())})
}

func TestClaudeIsToldThatItsBackgroundBuildWasEnded(t *testing.T) {
	type bashInput struct {
		Command    string `json:"command"`
		Background bool   `json:"run_in_background"`
	}
	u, _ := claudeCLI(sandbox.APIKey).newUser(t, func(r modelapi.Request) modelapi.Reply {
		switch {
		case r.Count("was ended before it finished") > 0:
			return modelapi.Text("The build did not finish.")
		case len(r.ToolResults()) == 0:
			return modelapi.ToolCall("Bash", bashInput{"sleep 600", true})
		}
		return modelapi.Text("It is building.")
	})
	u.configure("continue.background = '1ms'")

	assert.Equal(u, "The build did not finish.", u.message(0, "run", "-s", "s", "build it").Text)
	assert.Contains(u, u.exits(0, "log", "s").stdout.String(), "is ended: sleep 600")
}

func TestClaudeTurnEndsWhenItsBackgroundSubagentDoes(t *testing.T) {
	type agentInput struct {
		Description string `json:"description"`
		Prompt      string `json:"prompt"`
		Type        string `json:"subagent_type"`
		Background  bool   `json:"run_in_background"`
	}
	release := make(chan struct{})
	u, _ := claudeCLI(sandbox.APIKey).newUser(t, func(r modelapi.Request) modelapi.Reply {
		switch subagent := r.Count("delegate this") == 0; {
		case subagent && !r.AfterTool():
			return modelapi.Shell("echo late > sub.txt").After(release)
		case subagent:
			return modelapi.Text("subagent done")
		case len(r.ToolResults()) == 0:
			return modelapi.ToolCall("Agent", agentInput{"sub", "write sub.txt", "general-purpose", true})
		case r.AfterTool():
			return modelapi.Text("It is under way.")
		}
		return modelapi.Text("All of it is done.")
	})

	u.exits(0, "send", "-s", "s", "--id", "task", "delegate this")
	u.sees("s", "way.")
	u.exits(124, "wait", "task", "--timeout", "1s")
	close(release)
	assert.Equal(u, "All of it is done.\n", u.exits(0, "wait", "task").stdout.String())
	assert.Equal(u, "late\n", u.read("sub.txt"))
}

func TestClaudeKeepsItsConversationAcrossStopAndRestart(t *testing.T) {
	u, model := claudeCLI(sandbox.APIKey).newUser(t, modelapi.Sequence(modelapi.Text("noted"), modelapi.Hang(), modelapi.Text("still here")))
	u.write("notes.txt", "the attached words")
	u.exits(0, "run", "-s", "s", "--attach", "notes.txt", "first prompt")
	u.exits(0, "send", "-s", "s", "--id", "second", "second prompt")
	model.Await(2)
	u.exits(0, "stop", "s")
	assert.Equal(u, drover.OutcomeStopped, u.message(6, "wait", "second").Outcome)

	u.exits(0, "daemon", "restart")
	u.exits(0, "run", "-s", "s", "--model", "claude-haiku-4-5", "third prompt")
	last := model.Await(3)
	assert.Equal(u, []any{1, 1, 0, "claude-haiku-4-5"}, []any{last.Count("first prompt"), last.Count("third prompt"), last.Count(continueWords), last.Model})
}

func TestClaudeStallIsContinued(t *testing.T) {
	u, _ := claudeCLI(sandbox.APIKey).newUser(t, func(r modelapi.Request) modelapi.Reply {
		if r.Count(continueWords) == 0 {
			return modelapi.Hang()
		}
		return modelapi.Text("done")
	})
	u.configure("continue = { first_delay = '20ms', stall = '5s' }")
	assert.Contains(u, u.exits(0, "run", "do it").stderr.String(), "stalled")
}
