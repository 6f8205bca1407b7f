package codex

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func hooked(event hookEvent, thread, members string) string {
	return fmt.Sprintf(`%s{"hook_event_name":%q,"agent_id":%q,"tool_use_id":"c",%s}`, hookPrefix, event, thread, members)
}

func limited(percent int, credits bool) string {
	return note("account/rateLimits/updated", "", fmt.Sprintf(`"rateLimits":{"primary":{"usedPercent":%d},"credits":{"hasCredits":%t}}`, percent, credits))
}

// guardScenes begin once the turn is under way.
func guardScenes() []scene {
	const (
		ls  = `"tool_name":"Bash","tool_input":{"command":"ls"}`
		cut = "… [cut: 2000000 bytes, sha256 0000000000000000000000000000000000000000000000000000000000000000]"
	)
	var (
		done, stopped = ended("main", statusCompleted), ended("main", statusInterrupted)
		model, call   = hooked(beforeModel, "main", `"cwd":""`), hooked(beforeTool, "main", ls)
		paid          = hooked(afterModel, "main", `"token_usage":{"input_tokens":9}`)
		replied       = note("hook/completed", "main", `"run":{"eventName":"postModelRequest","source":"sessionFlags"}`)
		command       = started("main", commandItem)
		subCall       = hooked(beforeTool, "sub", ls)
	)
	approve := func(command string) string {
		return `{"id":0,` + note(approveCommand, "main", fmt.Sprintf(`"itemId":"c","command":%q`, command))[1:]
	}
	patch := func(path string) string {
		return hooked(beforeTool, "main", fmt.Sprintf(`"tool_name":"apply_patch","tool_input":{"command":"*** Add File: %s"}`, path))
	}
	return []scene{
		{
			"a call waits for its reply's usage",
			[]string{model, call, paid, said("main", "a", "x"), replied},
			"> PreModelRequest, Spent 9, > PostModelRequest, Text x, ToolStarted, ToolAsks ls",
		},
		{"a total repeats the hook", []string{paid, used("main", 59, 9), used("main", 63, 4)}, "Spent 9, > PostModelRequest, Spent 4"},
		{"an allowed call is asked about once", []string{call, allow, command, approve("/bin/bash -c ls")}, "ToolStarted, ToolAsks ls, > PreToolUse, > accept"},
		{"unless it has changed", []string{call, allow, command, approve("./bash -c ls")}, "ToolStarted, ToolAsks ls, > PreToolUse, ToolAsks ./bash -c ls"},
		{"as a patch may", []string{
			patch("a"), allow, started("main", `{"type":"fileChange","id":"c","changes":[{"path":"b"}]}`), asks("item/fileChange/requestApproval", "main"),
		}, "ToolStarted, ToolAsks a, > PreToolUse, ToolAsks b"},
		{"nothing leaves a sandbox", []string{confine, call, allow, command, approve("/bin/bash -c ls")}, "ToolStarted, ToolAsks ls, > PreToolUse, > decline"},
		{"a denied call", []string{call, deny, allow}, "ToolStarted, ToolAsks ls, ToolEnded failed, > PreToolUse deny"},
		{"a call without an item", []string{
			hooked(beforeTool, "main", `"tool_name":"collaborationlist_agents"`), allow, hooked(afterTool, "main", `"tool_response":"none"`), used("main", 0, 0),
		}, "ToolStarted, ToolAsks, > PreToolUse, > PostToolUse, ToolEnded none"},
		{"a call after the turn", []string{done, call}, "Silent, > PreToolUse deny"},
		{
			"a call of an unknown thread",
			[]string{hooked(beforeModel, "other", `"cwd":""`), hooked(beforeTool, "other", ls), hooked(afterModel, "other", `"cwd":""`)},
			"> PreModelRequest, > PostModelRequest, > PreToolUse deny",
		},
		{"a cut command", []string{hooked(beforeTool, "main", `"tool_name":"Bash","tool_input":{"command":"`+cut+`"}`)}, "ToolStarted, ToolAsks " + cut + " partial"},
		{"a cut patch", []string{patch(`a\n` + cut)}, "ToolStarted, ToolAsks a partial"},
		{"a patch without its item", []string{asks("item/fileChange/requestApproval", "main")}, "ToolStarted, ToolAsks partial"},
		{"no model call during an ask", []string{began("sub"), subCall, model, expire, allow}, "ToolStarted, ToolAsks ls subagent, > PreToolUse, > PreModelRequest"},
		{"nor after an interrupt", []string{began("sub"), interrupt, model, stopped, hooked(beforeModel, "sub", `"cwd":""`)}, "> turn/interrupt, Interrupted unfit"},
		{"no ask after an interrupt", []string{model, call, interrupt, replied, stopped}, "> PreModelRequest, > turn/interrupt, Interrupted, > PreToolUse deny"},
		{"an answer after an interrupt", []string{call, interrupt, allow}, "ToolStarted, ToolAsks ls, > turn/interrupt"},
		{
			"an ask outlasts the grace",
			[]string{began("sub"), done, subCall, expire, deny, expire},
			"Notice, timer 1h0m0s, ToolStarted, ToolAsks ls subagent, ToolEnded failed, Notice, > PreToolUse deny, timer 1h0m0s, Silent unfit abandoning",
		},
		{
			"and the patience",
			[]string{began("sub"), retrying(), subCall, expire, allow},
			"Notice, timer 1m0s, ToolStarted, ToolAsks ls subagent, > PreToolUse, timer 1m0s",
		},
		{
			"and its parent's failure",
			[]string{began("sub"), subCall, failed(`{"message":"oops"}`), interrupt},
			"ToolStarted, ToolAsks ls subagent, ToolEnded failed, Errored oops unfit",
		},
		{
			"the plan",
			[]string{used("main", 1, 1), limited(50, true), used("main", 2, 1), limited(100, true), used("main", 2, 1), limited(100, true)},
			"Spent 1, PlanUsage 0.5, Spent 1, PlanUsage 1 overage",
		},
	}
}

func TestThePathsOfAPatch(t *testing.T) {
	full := patchCall(changesIn("*** Begin Patch\r\n  *** Update File: a: b\r\n*** Move to: ../c\n+*** Add File: text\n*** Delete File: /d/../e \n", "/w"))
	assert.Equal(t, []string{"/w/a: b", "/c", "/e"}, full.Paths)
	assert.Equal(t, drover.ToolDelete, patchCall(changesIn("*** Delete File: a", "/w")).Kind)
	assert.Equal(t, true, patchCall(changesIn("no header", "/w")).Partial)
}

func TestAPatchThatMayHaveLostChangesIsPartial(t *testing.T) {
	f, _ := parseFrame([]byte(started("main", `{"type":"fileChange","changes":[{"path":"a","diff":"`+strings.Repeat("x", jsonl.MaxLine/2)+`"}]}`)))
	described, _ := describe(f.Params.Item, false)
	assert.Equal(t, true, described.full.Partial)
}
