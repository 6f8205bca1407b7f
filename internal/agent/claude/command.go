package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// command adds what the protocol needs to the configured command.
func command(launch agent.Launch, sessionFlag, conversation string) proc.Spec {
	spec := launch.Process
	spec.Command = append(withBriefing(spec.Command, launch.Briefing),
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
		"--replay-user-messages", "--include-partial-messages",
		"--permission-prompt-tool", "stdio", "--permission-mode", "manual",
		sessionFlag, conversation,
	)
	if launch.Model != "" {
		spec.Command = append(spec.Command, "--model="+launch.Model)
	}
	if len(launch.Schema) > 0 {
		spec.Command = append(spec.Command, "--json-schema="+string(launch.Schema))
	}
	if launch.Server != nil {
		servers, _ := json.Marshal(map[string]map[string]*agent.Server{"mcpServers": {agent.ServerName: launch.Server}}) // It holds only strings.
		spec.Command = append(spec.Command, "--mcp-config="+string(servers))
	}
	if launch.Sealed {
		// --safe-mode would also turn off the hooks with which the user guards calls.
		spec.Command = append(spec.Command, "--setting-sources=user", "--strict-mcp-config")
	}

	spec.Env = append(slices.DeleteFunc(slices.Clone(spec.Env), interferes),
		// The prompt is then on disk before the model is called, which is what
		// makes the transcript evidence.
		"CLAUDE_CODE_EAGER_FLUSH=1",
		"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1",
	)
	if spec.Getenv("CLAUDE_CODE_MAX_RETRIES") == "" {
		// Longer waits are drover's, since its own survive a restart.
		spec.Env = append(spec.Env, "CLAUDE_CODE_MAX_RETRIES=2")
	}
	if p := spec.Sandbox; p != nil && spec.Getenv("TMPDIR") != "" && spec.Getenv("CLAUDE_CODE_TMPDIR") == "" {
		// It would use /tmp, which under Landlock may take no new folder. No command runs without one.
		if _, whole := p.Whole("/tmp"); !whole {
			spec.Env = append(spec.Env, "CLAUDE_CODE_TMPDIR="+spec.Getenv("TMPDIR"))
		}
	}
	return spec
}

// withBriefing adds to what the person's own command appends to the system prompt,
// since only one such flag counts. It cannot add to a file.
func withBriefing(command []string, briefing string) []string {
	const flag = "--append-system-prompt"
	command = slices.Clone(command)
	i := slices.IndexFunc(command, func(arg string) bool { return strings.HasPrefix(arg, flag) })
	switch {
	case briefing == "":
	case i < 0:
		command = append(command, flag+"="+briefing)
	case strings.HasPrefix(command[i], flag+"="):
		command[i] += "\n\n" + briefing
	case command[i] == flag && i+1 < len(command):
		command[i+1] += "\n\n" + briefing
	}
	return command
}

// Interface implements [agent.Interactive].
func (Adapter) Interface(process proc.Spec, conversation, model string) (proc.Spec, bool) {
	process.Command = append(slices.Clip(process.Command), resumeFlag, conversation)
	if model != "" {
		process.Command = append(process.Command, "--model="+model)
	}
	process.Env = slices.DeleteFunc(slices.Clone(process.Env), losesHistory)
	return process, true
}

// interferes reports whether an inherited NAME=value would break supervision.
func interferes(entry string) bool {
	return losesHistory(entry) || startsWithAny(entry,
		// The CLI would wait out limits, or take up a turn, on its own.
		"CLAUDE_CODE_RETRY_WATCHDOG", "CLAUDE_CODE_RESUME_INTERRUPTED_TURN",
		// It would call no hook.
		"CLAUDE_CODE_SIMPLE=",
	)
}

// losesHistory reports whether a NAME=value could keep turns out of the transcript.
func losesHistory(entry string) bool {
	return startsWithAny(entry, "CLAUDE_CODE_SKIP_PROMPT_HISTORY=",
		// The CLI would take itself for part of the Claude Code in whose shell drover ran.
		"CLAUDECODE=", "CLAUDE_CODE_CHILD_SESSION=", "CLAUDE_CODE_ENTRYPOINT=", "CLAUDE_CODE_MESSAGING_",
		"CLAUDE_CODE_SESSION_ID=", "CLAUDE_CODE_SSE_PORT=", "CLAUDE_JOB_DIR=", "CLAUDE_PID=",
	)
}

func startsWithAny(entry string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}
