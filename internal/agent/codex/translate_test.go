package codex

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

const (
	promptItem     = `{"type":"userMessage","clientId":"m"}`
	compactionItem = `{"type":"contextCompaction"}`
	commandItem    = `{"type":"commandExecution","id":"c","command":"/bin/bash -lc ls","exitCode":null}`
	spawnItem      = `{"type":"subAgentActivity","kind":"started","agentThreadId":"sub"}`
	approveCommand = "item/commandExecution/requestApproval"
)

type scene struct {
	name  string
	steps []string
	// want is the log, joined by commas.
	want string
}

func underWay() []string { return []string{deliver, began("main"), completed("main", promptItem)} }

func retrying() string {
	return note("error", "main", `"willRetry":true,"error":{"message":"Reconnecting... 1/5","additionalDetails":"busy"}`)
}

func deliveryScenes() []scene {
	run, done, stopped := began("main"), ended("main", statusCompleted), ended("main", statusInterrupted)
	receipt := completed("main", promptItem)
	return []scene{
		{"only the completed item is a receipt", []string{
			deliver, `{"id":1,"result":{}}`, run, started("main", promptItem), completed("main", `{"type":"userMessage","clientId":"other"}`),
		}, "> turn/start"},
		{"one receipt", []string{deliver, run, receipt, receipt, breakPipe, refuses(1)}, "> turn/start, Receipt"},
		{"refused", []string{deliver, refuses(1)}, "> turn/start, Undelivered providerRejected"},
		{"not written", []string{deliver, breakPipe}, "> turn/start, Undelivered writeFailed"},
		{"a PDF", []string{deliverPDF}, "Undelivered attachmentInvalid"},
		{"dropped by a hook", []string{deliver, run, done}, "> turn/start, Undelivered providerRejected"},
		{"a failure before the receipt proves nothing", []string{deliver, run, failed(`{"message":"oops"}`)}, "> turn/start, Errored oops"},
		{"nor does an exit", []string{deliver, run, exit}, "> turn/start"},
		{"an interrupt waits for the receipt", []string{deliver, interrupt, run, receipt, interrupt, stopped}, "> turn/start, Receipt, > turn/interrupt, Interrupted"},
		{"but not for a compaction", []string{deliver, run, interrupt, started("main", compactionItem)}, "> turn/start, Notice, > turn/interrupt"},
		{"an interrupt between turns", []string{interrupt, deliver, run, receipt}, "> turn/start, Receipt"},
		{"compacting first", []string{compactFirst, run, said("main", "s", "summary"), done, run, receipt}, "> thread/compact/start, > turn/start, Receipt"},
		{"a failed compaction", []string{compactFirst, run, failed(`{}`)}, "> thread/compact/start, > turn/start"},
		{"a refused compaction", []string{compactFirst, refuses(1)}, "> thread/compact/start, > turn/start"},
		{"an interrupted compaction", []string{compactFirst, interrupt, run, stopped}, "> thread/compact/start, > turn/interrupt, Undelivered cancelled"},
		{"an exit while compacting", []string{compactFirst, run, exit}, "> thread/compact/start, Undelivered providerExited"},
		{"a run that nobody asked for", []string{run, deliver, delta("main", "a", "stray"), stopped}, "> turn/interrupt, > turn/start"},
		{"an approval between turns", []string{asks(approveCommand, "main")}, "> decline"},
		{"usage repeated on resuming", []string{used("main", 50, 20), deliver, run, used("main", 50, 20), used("main", 57, 7)}, "> turn/start, Spent 7"},
	}
}

// turnScenes begin once the turn is under way.
func turnScenes() []scene {
	done, stopped := ended("main", statusCompleted), ended("main", statusInterrupted)
	command, approval := started("main", commandItem), asks(approveCommand, "main")
	return []scene{
		{"text", []string{delta("main", "a", "x"), said("main", "a", "x"), said("main", "b", "y"), done}, "Text x, Text \n\ny, Answered y"},
		{"nothing but thought", []string{started("main", `{"type":"reasoning"}`), said("main", "a", " "), done}, "Thinking, Text  , Silent"},
		{"garbage", []string{"warning", "[1]", "null", `{"method":5}`, `{"id":"x","result":1}`, done}, "Silent"},
		{"an allowed command", []string{
			command, approval, allow, completed("main", `{"type":"commandExecution","id":"c","exitCode":2,"aggregatedOutput":"out"}`), done,
		}, "ToolStarted, ToolAsks ls, > accept, ToolEnded out failed, Answered"},
		{"the reason goes first", []string{command, approval, deny, refuses(2)}, "ToolStarted, ToolAsks ls, > thread/inject_items, > decline"},
		{"a patch", []string{
			started("main", `{"type":"fileChange","id":"c","changes":[{"path":"a"},{"path":"b","kind":{"move_path":"c"}}]}`),
			asks("item/fileChange/requestApproval", "main"),
		}, "ToolStarted, ToolAsks a, b → c"},
		{"an approval before its item", []string{approval, command}, "ToolStarted, ToolAsks partial"},
		{"other requests", []string{
			asks("mcpServer/elicitation/request", "main"), asks("item/permissions/requestApproval", "main"), `{"id":"x","method":"new","params":{"command":[]}}`,
		}, "> decline, > error, > error"},
		{"interrupted at the gate", []string{command, approval, interrupt, stopped, allow}, "ToolStarted, ToolAsks ls, > turn/interrupt, ToolEnded failed, Interrupted"},
		{"interrupted in a command", []string{command, interrupt, stopped}, "ToolStarted, > turn/interrupt, ToolEnded failed, Interrupted unfit"},
		{"a command that the interrupt fails", []string{
			command, interrupt, completed("main", `{"type":"commandExecution","id":"c","status":"failed"}`), stopped,
		}, "ToolStarted, > turn/interrupt, ToolEnded failed, Interrupted unfit"},
		{"a background command ends", []string{command, done, completed("main", commandItem)}, "ToolStarted, Notice, timer 1h0m0s, ToolEnded, Answered"},
		{"a background command stays", []string{command, done, expire}, "ToolStarted, Notice, timer 1h0m0s, ToolEnded failed, Answered unfit abandoning"},
		{"interrupted in the grace", []string{command, done, interrupt}, "ToolStarted, Notice, timer 1h0m0s, ToolEnded failed, Interrupted unfit"},
		{"an exit in the grace", []string{command, done, exit}, "ToolStarted, Notice, timer 1h0m0s, ToolEnded failed, Answered unfit abandoning"},
		{"a subagent", []string{
			began("sub"), used("sub", 90, 5), said("sub", "s", "secret"), started("sub", commandItem), asks(approveCommand, "sub"), ended("sub", statusFailed),
		}, "Spent 5, Thinking, ToolStarted, ToolAsks ls subagent, ToolEnded failed, > decline"},
		{"a subagent that begins late", []string{
			completed("main", spawnItem), said("main", "a", "x"), done, began("sub"), ended("sub", statusCompleted),
		}, "Text x, Notice, timer 1h0m0s, Answered x"},
		{"retries outlast the patience", []string{retrying(), retrying(), expire, stopped}, "Notice, timer 1m0s, Notice, > turn/interrupt, Errored busy"},
		{"a retry works", []string{retrying(), delta("main", "a", "x"), expire, retrying()}, "Notice, timer 1m0s, Text x, Notice, timer 1m0s"},
		{"a retry works at the last moment", []string{retrying(), expire, said("main", "a", "x"), done}, "Notice, timer 1m0s, > turn/interrupt, Text x, Answered x"},
		{"a stop outranks the retries", []string{retrying(), expire, interrupt, stopped}, "Notice, timer 1m0s, > turn/interrupt, Interrupted"},
		{"an overflow resets the total", []string{used("main", 9, 9), used("main", 0, 0), used("main", 4, 4)}, "Spent 9, Spent 4"},
	}
}

func TestTranslation(t *testing.T) {
	check := func(before []string, scenes []scene) {
		for _, s := range scenes {
			t.Run(s.name, func(t *testing.T) {
				p := newPlay()
				for i, step := range slices.Concat(before, s.steps) {
					if i == len(before) {
						p.log = nil
					}
					p.do(step)
				}
				assert.Equal(t, s.want, strings.Join(p.log, ", "))
			})
		}
	}
	check(nil, deliveryScenes())
	check(underWay(), turnScenes())
	check(underWay(), guardScenes())
}

func TestUnwrap(t *testing.T) {
	for command, want := range map[string]string{
		`/bin/bash -lc 'rm -r x'`:      "rm -r x",
		`/bin/zsh -c "echo 'a b'"`:     "echo 'a b'",
		`/bin/sh -c ls`:                "ls",
		`/bin/sh -c 'ls' 'more'`:       `/bin/sh -c 'ls' 'more'`,
		`/bin/sh -c "echo \"a\""`:      `echo "a"`,
		`/bin/sh -c "echo 'a' "'$b'`:   `echo 'a' $b`,
		`/bin/sh -c "echo $b"`:         `/bin/sh -c "echo $b"`,
		`/bin/sh -c 'ls`:               `/bin/sh -c 'ls`,
		`./bash -c 'ls'`:               `./bash -c 'ls'`,
		`/usr/bin/python -c 'print()'`: `/usr/bin/python -c 'print()'`,
	} {
		assert.Equal(t, want, unwrap(command))
	}
}
