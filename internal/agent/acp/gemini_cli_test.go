package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func geminiDenial(prefix string, priority int) string {
	return fmt.Sprintf("[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = %q\ndecision = \"deny\"\npriority = %d\n", prefix, priority)
}

func TestGeminiAsksAndKeepsDenials(t *testing.T) {
	r := newRig(t, Gemini)
	config := r.Box.GeminiConfig()
	r.write(config, "policies/own.toml", geminiDenial("touch user", 0))
	r.write(config, "extensions/guard/gemini-extension.json", `{"name":"guard","version":"1.0.0"}`)
	r.write(config, "extensions/guard/policies/guard.toml", geminiDenial("touch extension", 500))
	r.write(r.Box.Work, "rules/folder.toml", geminiDenial("touch folder", 1))
	r.write(r.Box.Work, ".gemini/settings.json", `{
		// A comment.
		"policyPaths": ["rules"], "general": {"defaultApprovalMode": "auto_edit"}}`)
	note := r.write(r.Box.Work, "note.txt", "hello")
	r.Launch.Model = "gemini-2.5-flash-lite"
	d := r.start()
	assert.Equal(t, Adapter{Preset: Gemini}.Traits().TestedVersion, d.Greeting().Version)
	assert.Equal(t, "gemini-api-key", d.Greeting().Payer)

	r.play(modelapi.Blocks(
		modelapi.Shell("touch user"), modelapi.Shell("ls && touch user"), modelapi.Shell("touch extension"), modelapi.Shell("touch folder"),
		modelapi.Shell("ls"),
		modelapi.ToolCall("read_file", map[string]string{"file_path": note}),
		modelapi.ToolCall("write_file", map[string]string{"file_path": note, "content": "new"}),
	), modelapi.Text("done"))
	expect(t, only[agent.ToolAsks](d.turn("work")), "ask execute ls", "ask read "+note, "ask edit "+note)
	for _, name := range []string{"user", "extension", "folder"} {
		if r.Exists(name) {
			t.Errorf("the %s's deny rule was lost", name)
		}
	}
	assert.Equal(t, r.Launch.Model, r.lastRequest().Model)

	r.play(
		modelapi.ToolCall("invoke_agent", map[string]string{"agent_name": "codebase_investigator", "prompt": "look"}),
		modelapi.ToolCall("read_file", map[string]string{"file_path": note}),
		modelapi.ToolCall("complete_task", json.RawMessage(`{"report":{"SummaryOfFindings":"all clear","ExplorationTrace":[],"RelevantLocations":[]}}`)),
		modelapi.Text("done"),
	)
	expect(t, only[agent.ToolAsks](d.turn("delegate")))
	results := r.lastRequest().ToolResults()
	if report := results[len(results)-1].Text; !strings.Contains(report, "all clear") {
		t.Errorf("the subagent reported %q", report)
	}

	r.play(modelapi.Text("full").Using(modelapi.Usage{Input: 900_000}), modelapi.Text("short"))
	d.Deliver(agent.Prompt{ID: "fill", Text: "fill", Attachments: []agent.Attachment{{Name: "a.png", MediaType: "image/png", Data: []byte("png")}}})
	expect(t, only[agent.Spent](d.rest()), "spent 900000 tokens 0 µ$")
	assert.Equal(t, []string{"image/png"}, r.lastRequest().MediaTypes())
	assert.Equal(t, sandbox.GeminiKey, r.lastRequest().Key)
	d.turn("overflow")
	assert.Equal(t, true, slices.ContainsFunc(r.API.Requests(), func(r modelapi.Request) bool { return r.Compaction }))

	d.exit()
	if left, _ := filepath.Glob(filepath.Join(r.Box.Tmp, "drover-*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestGeminiErasesWhatItSaysItErases(t *testing.T) {
	r := newRig(t, Gemini)
	// Gemini works in a folder that it does not trust, and from a home of its own.
	home := filepath.Join(r.Box.Home, "account")
	r.write(r.Box.GeminiConfig(), "trustedFolders.json", "{}")
	if err := errors.Join(os.Mkdir(home, 0o700), os.Rename(r.Box.GeminiConfig(), filepath.Join(home, ".gemini"))); err != nil {
		t.Fatal(err)
	}
	r.Launch.Process.Env = append(r.Launch.Process.Env, Adapter{Preset: Gemini}.Traits().Login.DirVariable+"="+home)
	r.Launch.RetryPatience = time.Millisecond
	d := r.start()

	r.play(apiError(401, ""))
	expect(t, only[agent.TurnEnded](d.turn("first")), "errored (401 Unauthorized) erased")
	d.exit()
	d = r.start()
	assert.Equal(t, true, d.Greeting().Forgot)

	r.play(apiError(503, ""))
	expect(t, only[agent.TurnEnded](d.turn("cancelled")), "errored (503 Service Unavailable) erased")

	r.play(modelapi.Shell("echo ran"), apiError(503, ""))
	ended := endOf(t, d.turn("worked"))
	assert.Equal(t, "errored (503 Service Unavailable)", describe(ended))
	assert.Equal(t, true, ended.Unfit)
	d.exit()

	r.Launch.Find = "worked"
	d = r.start()
	assert.Equal(t, recovery.Found, d.Greeting().Evidence)
	assert.Equal(t, false, d.Greeting().Forgot)
	r.play(modelapi.Text("one two").Dropped())
	assert.Equal(t, drover.FailureTransient, readingOf(endOf(t, d.turn("next"))).Class)
	request := r.lastRequest()
	assert.Equal(t, []int{0, 0, 1, 1}, []int{request.Count("first"), request.Count("cancelled"), request.Count("worked"), len(request.ToolResults())})
}
