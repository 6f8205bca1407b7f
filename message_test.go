package drover_test

import (
	"encoding/json"
	"testing"

	"github.com/drover-sh/drover"
)

func TestStopReasons(t *testing.T) {
	for id, want := range map[drover.StopReason][2]string{
		0: {"Unknown", "Unknown"}, 1: {"Stop", "Stop"}, 2: {"MaxTokens", "Length"}, 3: {"ToolUse", "Tool Use"},
		4: {"SessionClosed", "Session Closed"}, 90: {"ContentFilter", "Content Filter"}, 91: {"LoopDetected", "Loop Detected"},
		92: {"BudgetExceeded", "Budget Exceeded"}, 93: {"PolicyBlocked", "Policy Blocked"},
		94: {"IdentityRejected", "Identity Rejected"}, 99: {"Other", "Other"},
	} {
		if got := [2]string{id.String(), id.Caption()}; got != want {
			t.Errorf("%d reads as %q, want %q", id, got, want)
		}
		for _, words := range want {
			if got := drover.ParseStopReason(words); got != id {
				t.Errorf("%q reads as %d, want %d", words, got, id)
			}
		}
	}
}

func TestAStopReasonFromANewerVersionStaysWhole(t *testing.T) {
	var message drover.Message
	if err := json.Unmarshal([]byte(`{"stopReasonId":95,"stopReason":"Curfew","newField":1}`), &message); err != nil {
		t.Fatal(err)
	}
	if id := *message.StopReasonID; id != 95 || id.String() != "Unknown" || message.StopReason != "Curfew" {
		t.Errorf("got %d, %s, %s", id, id, message.StopReason)
	}
	if got := drover.ParseStopReason("Curfew"); got != drover.StopOther {
		t.Errorf("an unknown name reads as %s", got)
	}
}

func TestAnOpenMessageHasNulls(t *testing.T) {
	data, err := json.Marshal(drover.Message{ID: "m"})
	if err != nil {
		t.Fatal(err)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{
		"admissionReason", "reason", "rejection", "outcome", "stopReasonId", "stopReason", "failure", "waitingUntil", "retryOf",
	} {
		if got := string(fields[key]); got != "null" {
			t.Errorf("%s is %q, want null", key, got)
		}
	}
	if got, want := string(fields["usage"]), `{"tokens":0,"costMicroUsd":0,"toolCalls":0}`; got != want {
		t.Errorf("usage is %s, want %s", got, want)
	}
}
