package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/modelapi"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// callsDrover is a model's call of one of drover's tools.
func (c realCLI) callsDrover(tool, input string) modelapi.Reply {
	if c.name == "codex" {
		return modelapi.Freeform("exec", fmt.Sprintf("text(await tools.mcp__drover__%s(%s))", tool, input))
	}
	prefix := map[string]string{"claude": "mcp__drover__", "gemini": "mcp_drover_", "opencode": "drover_"}[c.name]
	return modelapi.ToolCall(prefix+tool, json.RawMessage(input))
}

// callsFromCode gives Codex a model that needs no search to find an MCP server's tools.
func (c realCLI) callsFromCode(u *user) {
	if c.name == "codex" {
		u.write(u.box.CodexConfig(), strings.Replace(u.read(u.box.CodexConfig()), `model = "gpt-5.5"`, "", 1))
	}
}

func TestClaudeCodeAndCodexHandATaskOverAndReadItsResult(t *testing.T) {
	t.Parallel()
	for i, args := range [][]string{{"-p", "Hand it over.", "--allowedTools", "mcp__drover"}, {"exec", "Hand it over."}} {
		cli := realCLIs()[i]
		t.Run(cli.name, func(t *testing.T) {
			u, model := cli.newUser(t, modelapi.Sequence(
				cli.callsDrover("send_task", `{"name":"paint","prompt":"Paint\n!run echo red > shed\n!say The shed is red."}`),
				cli.callsDrover("wait_task", `{"name":"paint"}`), cli.callsDrover("show_diff", `{"name":"paint"}`), modelapi.Text("It is done.")))
			a := authorOf(u)
			a.economize()
			a.useScripted("default_agent = 'scripted'")
			cli.callsFromCode(u)
			own := func(args ...string) string {
				cmd := exec.CommandContext(t.Context(), cli.path(t), args...)
				cmd.Dir, cmd.Env = a.box.Work, a.env
				output, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v: %s", err, output)
				}
				return string(output)
			}
			for range 2 {
				a.exits(0, "mcp", "install", "-a", cli.name)
			}
			assert.Contains(a, own(args...), "It is done.")
			requests := model.Requests()
			assert.Contains(a, fmt.Sprint(requests[len(requests)-1].ToolResults()), "The shed is red.", "drover land paint", "+red")
			assert.Equal(a, []string{"paint ready"}, a.states())

			a.exits(0, "mcp", "uninstall", "-a", cli.name)
			assert.Lacks(a, own("mcp", "list"), a.program)
		})
	}
}

func TestEachAgentCanDelegate(t *testing.T) {
	t.Parallel()
	for _, cli := range clisInTurn(t.Name()) {
		t.Run(cli.name, func(t *testing.T) {
			u, model := cli.newUser(t, func(r modelapi.Request) modelapi.Reply {
				if r.Count("Split it") > 0 && len(r.ToolResults()) == 0 {
					return cli.callsDrover("send_task", `{"name":"part","agent":"scripted","prompt":"!run touch part\n!say The part is made."}`)
				}
				return modelapi.Text("Done.")
			})
			a := authorOf(u)
			a.program = plainBinary()
			a.useScripted(fmt.Sprintf("agents.%s.fallback = 'scripted'", cli.name))
			if cli.callsFromCode(u); cli.name == "gemini" { // It starts no server in a folder that it does not trust.
				a.write(filepath.Join(a.box.GeminiConfig(), "trustedFolders.json"), fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, a.home))
			}
			done := a.message(0, "run", "-s", "big", "--delegate", "1", "--verify", "test -e part", "Split it.")
			requests := model.Requests()
			assert.Equal(a, []int{1, 1}, []int{done.Check.Run, requests[len(requests)-1].Count("The part is made.")})
		})
	}
}

func TestGeminiTakesTheServerAndOpenCodeIsToldHow(t *testing.T) {
	u, _ := realCLIs()[2].newUser(t, modelapi.Sequence(modelapi.Text("Unused.")))
	u.box.Link(t, "opencode", realCLIs()[3].path(t))
	settings := filepath.Join(u.box.GeminiConfig(), "settings.json")
	u.exits(0, "mcp", "install")
	assert.Contains(u, u.read(settings), u.program, u.home, "gemini-2.5-pro")
	u.exits(0, "mcp", "uninstall")
	assert.Lacks(u, u.read(settings), u.program)
	assert.Contains(u, u.exits(2, "mcp", "install", "-a", "opencode").stderr.String(), "a local server that runs `drover mcp`")
}

func TestTheToolsKeepToThePersonsTerms(t *testing.T) {
	a := newWorker(t, "")
	a.Repo.CommitFile(".drover.toml", "[task]\nverify = 'test ! -e broken'\n")
	server := a.command("mcp").Cmd
	server.Stdout, server.Stderr = nil, os.Stderr
	var once sync.Once
	options := &mcp.ClientOptions{ProgressNotificationHandler: func(_ context.Context, call *mcp.ProgressNotificationClientRequest) {
		assert.Contains(a, call.Params.Message, "slow is w")
		once.Do(func() { a.write(a.staged("go"), "") })
	}}
	client := assert.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, options).Connect(a.Context(), &mcp.CommandTransport{Command: server}, nil))
	defer client.Close()
	call := func(tool, input string) string {
		params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(input)}
		params.SetProgressToken(1)
		return assert.Must(client.CallTool(a.Context(), params)).Content[0].(*mcp.TextContent).Text
	}
	var names []string
	for _, tool := range assert.Must(client.ListTools(a.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	assert.Equal(a, "list_tasks send_task show_diff stop_task wait_task", strings.Join(names, " "))

	slow := fmt.Sprintf(`{"name":"slow","verify":"test -e made","prompt":"!await %s\n!run touch made\n!say Made."}`, a.staged("go"))
	assert.Lacks(a, call("send_task", slow), "repeat")
	assert.Contains(a, call("send_task", slow), `"repeat":true`)
	assert.Contains(a, call("wait_task", `{"name":"slow"}`), `"state":"ready"`, `"done":true`, `"answer":"Made."`)
	assert.Contains(a, a.task("slow").Terms.Verify, "test ! -e broken", "test -e made")
	for range 2 {
		assert.Contains(a, call("send_task", `{"prompt":"!say Begun.\n!hang","after":"slow"}`), `"done":false`)
	}
	for input, refusal := range map[string]string{
		`{"name":"slow","prompt":"Other work"}`:      "already a session slow",
		`{"prompt":"x","verify":"git push --force"}`: "does not let that check run",
		`{"prompt":"x","policy":"open"}`:             "policy",
		`{"prompt":" "}`:                             "empty",
		`{"prompt":"x","after":["nothing"]}`:         "nothing",
	} {
		assert.Contains(a, call("send_task", input), refusal)
	}
	tasks := decode[[]drover.Task](a.exits(0, "tasks", "--json"))
	assert.Equal(a, []any{2, []string{"slow"}}, []any{len(tasks), tasks[1].After})
	a.sees(tasks[1].Name, `"dispatchState":"accepted"`)
	assert.Contains(a, call("stop_task", fmt.Sprintf(`{"name":%q}`, tasks[1].Name)), `"state":"stopped"`)
	assert.Contains(a, call("list_tasks", "{}"), `"name":"slow"`, tasks[1].Name)

	// Without --delegate, an agent that drover runs is refused.
	refused := a.message(0, "run", fmt.Sprintf(`!answer DROVER_HOME=%s %s send --worktree more 2>&1; true`, a.home, a.program))
	assert.Contains(a, refused.Text, "may only read its own session")
}
