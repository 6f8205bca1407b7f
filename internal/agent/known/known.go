// Package known says what the rest of drover must know of each built-in agent, even
// while another one runs. It is data alone, so that the config and the tool policy can
// use it without depending on an adapter.
package known

import (
	"slices"
	"strings"
)

// An Agent is a built-in agent. Lists of names are separated by spaces.
type Agent struct {
	// Name is also its kind in config.toml, or its preset if it speaks ACP.
	Name string
	ACP  bool
	// Command is the program and its first arguments.
	Command string
	// DirVariable moves its folder, which is otherwise Dir in the home.
	DirVariable, Dir string
	// Logins are the credentials in its folder, which no tool call may read. LooseLogins
	// are in the home itself, unless DirVariable is set.
	Logins, LooseLogins string
	// Notes are the plans and memories in its folder, which it may write.
	Notes string
	// ProjectSettings are a project's files that can name a command. They stay read-only.
	ProjectSettings string
	// Instructions are the names, in lower case, by which a project can steer it. A checkout
	// for reviewers leaves them out. One that begins with a dot stands for any that begins so.
	Instructions string
	// Bookkeeping are the tools with which it plans, delegates and answers. They are always allowed.
	Bookkeeping string
	// Planning are those of them whose input is a plan, which an agent that takes the work over is shown.
	Planning string
	// AddServer and RemoveServer are the arguments that change the person's own MCP servers. They are empty unless it has both.
	// NAME, ENV and COMMAND stand for the server's, and ENV is a list of --env flags.
	AddServer, RemoveServer string
}

// Agents are in order of preference.
var Agents = [...]Agent{
	{
		Name: "claude", Command: "claude", DirVariable: "CLAUDE_CONFIG_DIR", Dir: ".claude",
		Logins: ".credentials.json", LooseLogins: ".claude.json", Notes: "plans todos tasks agent-memory projects/*/memory",
		ProjectSettings: ".claude/settings.json .claude/settings.local.json .claude/hooks .mcp.json",
		Instructions:    ".claude claude.md claude.local.md",
		Bookkeeping: "TodoWrite TodoRead Task Agent TaskCreate TaskUpdate TaskGet TaskList TaskOutput TaskStop BashOutput KillShell " +
			"ListAgents SendMessage EnterPlanMode ExitPlanMode AskUserQuestion Skill StructuredOutput ReportFindings CronList",
		Planning:  "TodoWrite TaskCreate TaskUpdate ExitPlanMode",
		AddServer: "mcp add --scope user NAME ENV -- COMMAND", RemoveServer: "mcp remove --scope user NAME",
	},
	{
		Name: "codex", Command: "codex", DirVariable: "CODEX_HOME", Dir: ".codex",
		Logins: "auth.json", Notes: "memories",
		ProjectSettings: ".codex/config.toml .codex/hooks.json",
		Instructions:    ".codex agents.override.md",
		Bookkeeping: "update_plan request_user_input sleep wait spawn_agent send_input resume_agent wait_agent close_agent " +
			"list_agents list_agent_models send_message followup_task interrupt_agent curr_time " +
			"request_user_input_async send_message_to_user_async spawnAgent sendInput resumeAgent closeAgent",
		Planning:  "update_plan",
		AddServer: "mcp add NAME ENV -- COMMAND", RemoveServer: "mcp remove NAME",
	},
	{
		Name: "gemini", ACP: true, Command: "gemini --acp", DirVariable: "GEMINI_CLI_HOME", Dir: ".",
		Logins: ".gemini/oauth_creds.json .gemini/.env", Notes: ".gemini/tmp .gemini/GEMINI.md",
		ProjectSettings: ".gemini/settings.json",
		Instructions:    ".gemini gemini.md",
		Bookkeeping:     "write_todos ask_user activate_skill enter_plan_mode exit_plan_mode update_topic complete_task invoke_agent codebase_investigator",
		Planning:        "write_todos",
		AddServer:       "mcp add --scope user NAME COMMAND ENV", RemoveServer: "mcp remove --scope user NAME",
	},
	{
		Name: "opencode", ACP: true, Command: "opencode acp", DirVariable: "XDG_DATA_HOME", Dir: ".local/share",
		Logins: "opencode/auth.json", Notes: "opencode/plans",
		ProjectSettings: "opencode.json opencode.jsonc .opencode/plugin .opencode/plugins",
		Instructions:    ".opencode opencode.json opencode.jsonc",
		Bookkeeping:     "todowrite todoread task skill question",
		Planning:        "todowrite",
	},
}

// All gathers one list of names from every agent.
func All(list func(Agent) string) (names []string) {
	for _, agent := range Agents {
		names = append(names, strings.Fields(list(agent))...)
	}
	return names
}

// DirVariables are those that move an agent's folder.
func DirVariables() []string { return All(func(a Agent) string { return a.DirVariable }) }

var planning = All(func(a Agent) string { return a.Planning })

// Plans reports whether a tool's input is a plan.
func Plans(tool string) bool { return slices.Contains(planning, tool) }
