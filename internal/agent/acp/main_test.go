package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/e2e/sandbox"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/agenttest"
	"github.com/drover-sh/drover/internal/agent/scripted"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/proc"
)

// The test binary is also the keeper and the agents.
func TestMain(m *testing.M) {
	var err error
	switch os.Getenv("AGENT") {
	case "scripted":
		err = scripted.Serve(context.Background(), os.Stdin, os.Stdout, os.Args[1:])
	case "puppet":
		err = puppetMain(os.Args[1])
	default:
		os.Exit(sandbox.Main(m))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func selfAs(t *testing.T, role string, args ...string) proc.Spec {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"AGENT=" + role, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir()}
	return proc.Spec{Command: append([]string{self}, args...), Dir: t.TempDir(), Env: env}
}

// A driver plays the engine.
type driver struct {
	agent.Conn
	t *testing.T
}

func start(t *testing.T, launch agent.Launch) driver {
	t.Helper()
	conn, err := Adapter{}.Start(t.Context(), launch)
	return drive(t, conn, err)
}

func drive(t *testing.T, conn agent.Conn, err error) driver {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { agenttest.Shut(conn) })
	return driver{conn, t}
}

// await skips to the next event of a type, and answers no tool.
func await[E agent.Event](d driver) E {
	d.t.Helper()
	return agenttest.Only[E](d.t, agenttest.Until(d.t, d, nil, agenttest.Is[E]))
}

func (d driver) next() agent.Event {
	d.t.Helper()
	return await[agent.Event](d)
}

// rest returns the events up to the end of the turn, and allows every tool.
func (d driver) rest() []agent.Event {
	d.t.Helper()
	return agenttest.Until(d.t, d, agenttest.AllowAll, func(event agent.Event) bool {
		return agenttest.EndsTurn(event) || agenttest.Is[agent.Exited](event)
	})
}

func (d driver) turn(prompt string) []agent.Event {
	d.t.Helper()
	d.Deliver(agent.Prompt{ID: drover.MessageID(prompt), Text: prompt})
	return d.rest()
}

// expect compares events by their descriptions.
func expect(t *testing.T, events []agent.Event, want ...string) {
	t.Helper()
	var got []string
	for _, event := range events {
		got = append(got, describe(event))
	}
	assert.Equal(t, want, got)
}

func checkStartError(t *testing.T, err error, kind drover.RejectionKind, detail string) {
	t.Helper()
	failure, ok := errors.AsType[*agent.StartError](err)
	if !ok || failure.Kind != kind || !strings.Contains(failure.Detail, detail) {
		t.Errorf("got %v, want %s with %q", err, kind, detail)
	}
}

func describe(event agent.Event) string {
	switch e := event.(type) {
	case agent.Text:
		return "text " + e.Text
	case agent.ToolStarted:
		return "start " + describeCall(e.Call)
	case agent.ToolAsks:
		return "ask " + describeCall(e.Call)
	case agent.ToolEnded:
		return "end " + describeCall(e.Call) + " => " + e.Output
	case agent.Spent:
		return fmt.Sprintf("spent %d tokens %d µ$", e.Tokens, e.CostMicroUSD)
	case agent.Notice:
		return fmt.Sprintf("notice %s %s", e.Quiet, e.Text)
	case agent.Undelivered:
		return fmt.Sprintf("%s: %s", e.Kind, e.Detail)
	case agent.Exited:
		return "exited: " + e.Detail
	case agent.TurnEnded:
		s := map[recovery.EndKind]string{
			recovery.Answered: "answered", recovery.Silent: "silent", recovery.Refused: "refused",
			recovery.Truncated: "truncated", recovery.Interrupted: "interrupted", recovery.Errored: "errored",
		}[e.Kind]
		if e.Kind == recovery.Errored {
			s += fmt.Sprintf(" (%d %s)", e.Report.Status, e.Report.Text)
		}
		if e.ErasedPrompt {
			s += " erased"
		}
		return strings.TrimSpace(s + " " + e.Answer)
	default:
		return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", e), "agent."))
	}
}

func describeCall(call drover.ToolCall) string {
	s := fmt.Sprintf("%s %s", call.Kind, call.Summary)
	if call.Subagent {
		s += " (subagent)"
	}
	if call.Failed {
		s += " (failed)"
	}
	return s
}
