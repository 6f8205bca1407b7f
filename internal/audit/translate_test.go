package audit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/audit"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestWhatTheTrailKeeps(t *testing.T) {
	for _, kind := range slices.Concat(keptTypes, []drover.EventType{"text", "usage", "notice", "tool_call", "task", "newer"}) {
		if got := audit.Keeps(drover.Event{Type: kind}); got != slices.Contains(keptTypes, kind) {
			t.Errorf("Keeps(%s) = %v", kind, got)
		}
	}
}

func TestTextEntersOnlyAsADigest(t *testing.T) {
	export := newTrail("s", journal("s")).export()
	if strings.Contains(export, secret) {
		t.Errorf("the secret is in\n%s", export)
	}
	for _, text := range []string{"said " + secret, "login " + secret, "bad key " + secret, secret, "curl -u " + secret} {
		if !strings.Contains(export, sum(text)) {
			t.Errorf("the digest of %q is missing", text)
		}
	}
}

func TestLinesAreASCII(t *testing.T) {
	const actor = "token:zoë 🐑\u202e\u009b\x7f\x1b"
	line := newTrail("s", []drover.Event{{Type: "resumed", Session: "s", Actor: actor}}).lines[0]
	if strings.ContainsFunc(line, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }) {
		t.Errorf("got %q", line)
	}
	if got := parse(line)["actor"].(object)["user"].(object)["name"]; got != actor {
		t.Errorf("the actor is %q", got)
	}
}

func TestEventsSayWhatHappened(t *testing.T) {
	var got []string
	events := journal("s")
	for _, line := range newTrail("s", events[:len(events)-len(keptTypes)]).lines {
		event := parse(line)
		words := []string{event["metadata"].(object)["event_code"].(string)}
		for _, name := range []string{"status_code", "status_id", "status_detail", "action", "disposition", "stop_reason_id", "stop_reason"} {
			if value, ok := event[name]; ok {
				words = append(words, fmt.Sprint(value))
			}
		}
		got = append(got, strings.Join(words, " "))
	}
	want := []string{
		"admission run 1", "admission queued 1", "admission ignore 2", "admission blocked 2", "admission newer 2",
		"handover 1",
		"dispatch accepted 1", "dispatch unknown 0", "dispatch newer 0", "dispatch rejected 2 cliMissing",
		"tool_decision allow 1 Allowed Allowed", "tool_decision deny 2 Denied Blocked", "tool_decision ask 99 Ask Delayed",
		"tool_decision halt 2 Denied Blocked", "tool_decision newer 0",
		"tool_result 1", "tool_result deny 2 Denied Blocked", "tool_result 2",
		"approval pending 99 Ask Delayed", "approval approved 1 Allowed Approved", "approval denied 2 Denied Rejected",
		"approval expired 2 Denied Blocked", "approval withdrawn 2 Denied Blocked", "approval newer 0",
		"waiting 2 auth", "paused 1", "resumed 1", "closed 1",
		"outcome not_admitted 2", "outcome rejected 2 content", "outcome failed 2 auth 99 Other", "outcome unknown 0 0 Unknown",
		"outcome stopped 99 stopped 99 Other", "outcome superseded 99 superseded 99 Other", "outcome completed 1 1 Stop",
		"outcome halted 2 Denied Blocked 91 Loop Detected",
		"refused 401 2 Denied Blocked 94 Identity Rejected",
		"token created 1", "token revoked 1", "pruned begun 1", "pruned removed 1", "task landed 1",
	}
	if diff := cmp.Diff(want, slices.Compact(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestStopReasonsRoundTrip(t *testing.T) {
	captions := map[drover.StopReason]string{95: "Curfew"}
	for _, id := range []drover.StopReason{0, 1, 2, 3, 4, 90, 91, 92, 93, 94, 99} {
		captions[id] = id.Caption()
	}
	for id, caption := range captions {
		trail := newTrail("s", []drover.Event{
			{Type: "outcome", Session: "s", StopReasonID: &id, StopReason: caption},
			{Type: "resumed", Session: "s", Actor: audit.StopMark},
		})
		if event := parse(trail.lines[0]); event["stop_reason_id"] != float64(id) || event["stop_reason"] != caption {
			t.Errorf("%d: the event is %s", id, trail.lines[0])
		}
		receipt, err := audit.Verify(strings.NewReader(trail.export()), trail.receipt, public)
		if err != nil || receipt.StopReasonID == nil || *receipt.StopReasonID != id || string(receipt.StopReason) != caption {
			t.Errorf("%d: got %v for %s", id, err, trail.receipt)
		}
	}
}

func BenchmarkAppend(b *testing.B) {
	events := journal("s")
	decision := events[slices.IndexFunc(events, func(e drover.Event) bool { return e.Type == drover.EventDecision })]
	var head audit.Head
	for b.Loop() {
		_, next, err := head.Append(decision)
		head = assert.Must(next, err)
	}
}
