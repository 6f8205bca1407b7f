package audit_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/sys/assert"
)

// Pass -rapid.seed=0 for a fresh seed, and -rapid.checks for a longer search.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20270105", "rapid.checks": "200"} {
		assert.Must(0, flag.Set(name, value))
	}
}

// secret is in every field of the journal that may hold one.
const secret = "hunter2"

var (
	now      = time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	key      = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	public   = key.Public().(ed25519.PublicKey)
	otherKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
)

func sum(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }

// journal has every kind of event that the trail keeps, in each of its states,
// with one from a newer version, and with nothing but its type.
func journal(session string) []drover.Event {
	tool := drover.ToolCall{ID: "toolu_01", Name: "mcp__db__query", Kind: drover.ToolExecute, Summary: "login " + secret}
	failure := &drover.Failure{Class: drover.FailureAuth, Detail: "bad key " + secret}
	var events []drover.Event
	add := func(kind drover.EventType, event drover.Event) {
		event.Type, event.Message, event.Text = kind, "m1", "said "+secret
		events = append(events, event)
	}
	for _, disposition := range []drover.Disposition{"run", "queued", "ignore", "blocked", "newer"} {
		add("admission", drover.Event{Origin: "person", Actor: "token:zoë\u202e", Disposition: disposition, Digest: sum("prompt")})
	}
	add("handover", drover.Event{Attempt: "m2"})
	for _, state := range []drover.DispatchState{"accepted", "unknown", "newer"} {
		add("dispatch", drover.Event{DispatchState: state})
	}
	add("dispatch", drover.Event{DispatchState: "rejected", Rejection: &drover.Rejection{Kind: "cliMissing"}})
	for _, action := range []drover.Action{"allow", "deny", "ask", "halt", "newer"} {
		add("tool_decision", drover.Event{Action: action, Tool: &tool, Rule: "workspace/<push>", Digest: sum("call")})
	}
	add("tool_result", drover.Event{Tool: &tool})
	add("tool_result", drover.Event{Tool: &tool, Action: "deny"})
	add("tool_result", drover.Event{Tool: &drover.ToolCall{ID: "key=" + secret, Name: "curl -u " + secret, Failed: true, Subagent: true}})
	for _, state := range []drover.ApprovalState{"pending", "approved", "denied", "expired", "withdrawn", "newer"} {
		add("approval", drover.Event{Approval: &drover.Approval{
			ID: "a1", Tool: tool, Detail: secret, Note: secret, Rule: "ask", State: state, By: "owner", Deadline: now,
		}})
	}
	add("waiting", drover.Event{Failure: failure, Wait: &drover.Wait{Cause: "continue", Label: secret, Until: &now}})
	add("paused", drover.Event{Wait: &drover.Wait{Cause: "session_paused"}})
	add("resumed", drover.Event{Actor: "owner"})
	add("closed", drover.Event{Actor: "owner"})
	add("outcome", drover.Event{Outcome: "not_admitted"})
	add("outcome", drover.Event{Outcome: "rejected", Rejection: &drover.Rejection{Category: "content"}})
	add("outcome", drover.Event{Outcome: "failed", StopReasonID: new(drover.StopOther), Failure: failure})
	add("outcome", drover.Event{Outcome: "unknown", StopReasonID: new(drover.StopUnknown)})
	add("outcome", drover.Event{Outcome: "stopped", StopReasonID: new(drover.StopOther)})
	add("outcome", drover.Event{Outcome: "superseded", StopReasonID: new(drover.StopOther)})
	add("outcome", drover.Event{Outcome: "completed", StopReasonID: new(drover.StopNormal), Usage: &drover.Usage{Tokens: 1 << 62, ToolCalls: 3}})
	add("outcome", drover.Event{Outcome: "halted", StopReasonID: new(drover.StopLoopDetected), Rule: "loop"})
	for _, peer := range []string{"", "127.0.0.1", "fe80::1%a-rather-long-name-of-an-interface", "no address"} {
		add("refused", drover.Event{
			Actor: "unknown", Rule: "signature", StopReasonID: new(drover.StopIdentityRejected),
			Refusal: &drover.Refusal{Status: 401, Operation: "send", Peer: peer, Skipped: 2},
		})
	}
	for _, change := range []string{"created", "revoked"} {
		events = append(events, drover.Event{Type: "token", Actor: "owner", Rule: change, Text: "t1 night shift"})
	}
	events = append(events,
		drover.Event{Type: "pruned", Actor: "owner", Rule: "begun", Pruned: &drover.Pruned{Session: "old", TrailLength: 7, TrailHash: sum("head")}},
		drover.Event{Type: "pruned", Actor: "owner", Rule: "removed", Review: "r1"})
	events = append(events, drover.Event{Type: "task", Actor: "owner", Rule: "landed", Task: &drover.Task{Onto: "main", Landed: sum("commit")}})
	for _, kind := range keptTypes {
		events = append(events, drover.Event{Type: kind})
	}
	for i := range events {
		events[i].Session, events[i].Cursor = session, drover.Cursor(fmt.Sprint(i+1))
		events[i].Time = now.Add(time.Duration(i) * time.Second)
	}
	return events
}

var keptTypes = []drover.EventType{
	"admission", "handover", "dispatch", "tool_decision", "tool_result", "approval", "waiting", "outcome", "paused", "resumed",
	"closed", "refused", "token", "pruned",
}

// A trail is what export and receipt print.
type trail struct {
	lines   []string
	receipt string
}

func newTrail(session string, events []drover.Event) trail {
	var t trail
	standing := audit.Standing{Session: session, Totals: drover.Usage{Tokens: 1200, CostMicroUSD: 34, ToolCalls: 5}}
	for _, event := range events {
		line, head, err := standing.Head.Append(event)
		standing.Head, t.lines = assert.Must(head, err), append(t.lines, line)
		if strings.Contains(line, audit.StopMark) {
			standing.LastStop = line
		}
	}
	t.receipt = string(assert.Must(audit.Sign(standing, now, key)).Raw)
	return t
}

func (t trail) export() string {
	var export strings.Builder
	for _, line := range t.lines {
		export.WriteString(line + "\n")
	}
	return export.String()
}

func (t trail) verify() error { return verify(t.export(), t.receipt) }

func verify(export, receipt string) error {
	_, err := audit.Verify(strings.NewReader(export), receipt, public)
	return err
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// wantFault takes any kind for the empty one.
func wantFault(t failer, err error, kind audit.FaultKind, line int) {
	t.Helper()
	if fault, ok := errors.AsType[*audit.Fault](err); !ok || kind != "" && fault.Kind != kind || fault.Line != line {
		t.Fatalf("got %#v, want the fault %q at line %d", err, kind, line)
	}
}

type object = map[string]any

func parse(text string) object {
	var value object
	assert.Must(0, json.Unmarshal([]byte(text), &value))
	return value
}

func format(value any) string { return string(assert.Must(json.Marshal(value))) }
