package rejection_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/rejection"
)

func table() map[drover.RejectionKind]drover.Rejection {
	facts := map[drover.RejectionKind]drover.Rejection{}
	add := func(category drover.RejectionCategory, verdict drover.RejectionVerdict, kinds string) {
		for kind := range strings.FieldsSeq(kinds) {
			facts[drover.RejectionKind(kind)] = drover.Rejection{Kind: drover.RejectionKind(kind), Category: category, Verdict: verdict}
		}
	}
	add("withdrawn", "", "cancelled")
	add("undelivered", "", "hostRestarted chatClosed notDelivered")
	add("undelivered", "failure", "providerExited hostStopped")
	add("startFailed", "failure", `providerStartFailed startFailed restartFailed notSignedIn cliMissing agentCommandNotRunnable
		launchFolderMissing historyTooLarge historyInOtherAccount managedAccountEnvOverride accountSwitchInProgress managedAccountUnsupported`)
	add("content", "failure", "providerRejected commandRefused attachmentInvalid attachmentUnreadable emptyMessage")
	add("transport", "failure", "queueFull writeFailed hostFault")
	return facts
}

func read(t *testing.T, message []byte) drover.Rejection {
	t.Helper()
	var record rejection.Record
	if err := json.Unmarshal(message, &record); err != nil {
		t.Fatal(err)
	}
	return rejection.Read(record)
}

func TestEveryDeclaredKindIsPlaced(t *testing.T) {
	source, err := os.ReadFile("../../../rejection.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`RejectionKind = "(\w+)"`).FindAllSubmatch(source, -1)
	if len(declared) != 26 || len(table()) != 26 {
		t.Errorf("%d kinds are declared and %d are expected, want 26", len(declared), len(table()))
	}
	for _, match := range declared {
		if _, placed := table()[drover.RejectionKind(match[1])]; !placed {
			t.Errorf("%s is in no category", match[1])
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	for kind, want := range table() {
		var message drover.Message
		rejection.Write(&message, rejection.Cause{Kind: kind, Detail: "the\ndetail\x1b."})
		data, err := json.Marshal(message)
		if err != nil {
			t.Fatal(err)
		}
		if got := read(t, data); got != want || *message.Rejection != want || message.DispatchState != drover.DispatchRejected {
			t.Errorf("%s: wrote %+v and read %+v, want %+v", kind, message.Rejection, got, want)
		}
		sentence := string(message.Reason)
		if !strings.Contains(sentence, "; ") || !strings.HasSuffix(sentence, ".") {
			t.Errorf("%s: %q does not give a cause and a next step", kind, sentence)
		}
		if shown := strings.Contains(sentence, "(the detail)"); shown == (want.Category == drover.CategoryTransport) {
			t.Errorf("%s: only a transport detail stays out of the sentence, got %q", kind, sentence)
		}
	}
}

func TestReadOrder(t *testing.T) {
	known := table()
	newer := drover.Rejection{Category: drover.CategoryUndelivered}
	unmarked := drover.Rejection{Category: drover.CategoryContent, Verdict: drover.VerdictFailure}
	for message, want := range map[string]drover.Rejection{
		`{"rejection":{"kind":"cancelled","category":"transport"},"reason":"provider_write_failed"}`: known["cancelled"],
		`{"rejection":{"kind":"fromTheFuture"},"reason":"provider_write_failed"}`:                    newer,
		`{"rejection":{}}`:                                                    newer,
		`{"rejection":{"kind":7}}`:                                            newer,
		`{"rejection":null,"reason":"provider_write_failed"}`:                 known["writeFailed"],
		`{"dispatchState":"unknown","reason":"provider_write_failed: EPIPE"}`: known["writeFailed"],
		`{"rejection":"cancelled","reason":"not_delivered"}`:                  known["notDelivered"],
		`{"reason":"provider_cancelled_before_start"}`:                        known["cancelled"],
		`{"reason":"host_restarted_before_delivery"}`:                         known["hostRestarted"],
		`{"reason":"provider_closed_before_delivery"}`:                        known["chatClosed"],
		`{"reason":"claude structured dispatch queue is full"}`:               known["queueFull"],
		`{"rejection":[],"reason":"codex structured dispatch queue is full"}`: known["queueFull"],
		`{"reason":"provider_write_failed_badly"}`:                            unmarked,
		`{"reason":"not_delivered: really"}`:                                  unmarked,
		`{"reason":42}`:                                                       unmarked,
		`{}`:                                                                  unmarked,
	} {
		if got := read(t, []byte(message)); got != want {
			t.Errorf("%s reads as %+v, want %+v", message, got, want)
		}
	}
}
