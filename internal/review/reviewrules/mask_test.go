package reviewrules_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/review/reviewrules"
	"github.com/drover-sh/drover/internal/sys/text"
)

const secret = `hush"hush-and-a-tail-that-goes-on-for-more-than-forty-letters`

func TestNoSecretOfAnAnswerIsKept(t *testing.T) {
	h := newHarness("fix", "verify")
	h.state.Spec.MaskedVerify = "make [$A_KEY]"
	for _, reply := range []string{
		`{"verdict":"@","findings":[]}`,
		`{"verdict":"hush-word","findings":[]}`,
	} {
		garbled := newHarness()
		garbled.answer(t, reply)
	}
	h.answer(t, `{"verdict":"findings_present","findings":[{"severity":"high","summary":"@","file":"@","recommendation":"@"},
		{"severity":"low","summary":"b","file":"/@"}]}`)
	h.answer(t, `{"dispositions":[{"index":0,"disposition":"act","rationale":"@","criterion":"@"},
		{"index":1,"disposition":"defer","rationale":"r","followUpDraft":{"title":"@","body":"@"}}]}`)
	h.answer(t, `{"dispositions":[{"threadId":"F1","disposition":"rejected","validation":"@"}]}`)
	h.answer(t, `{"dispositions":[{"index":0,"disposition":"reject","rationale":"Again @"}]}`)
	h.step(reviewrules.Verified{Ending: "exit status 1"})

	view := h.state.View()
	first, failure := view.Findings[0], view.Findings[2]
	got := strings.Join([]string{first.Summary, first.Rationale, first.FixerNote, string(view.Verify), failure.Summary}, " | ")
	if want := "[$A_KEY] | Again [$A_KEY] | [$A_KEY] | make [$A_KEY] | `make [$A_KEY]` fails (exit status 1)."; got != want {
		t.Errorf("got %s", got)
	}
}

// answer has the next worker reply with the secret in place of each @, and checks all that is stored.
func (h *harness) answer(t *testing.T, reply string) {
	t.Helper()
	for len(h.atWork()) == 0 {
		h.step(h.healthy())
	}
	in := answered(h.atWork()[0], strings.ReplaceAll(reply, "@", strings.ReplaceAll(secret, `"`, `\"`))).(reviewrules.Answered)
	in.Masker = text.Masker([]string{"A_KEY=" + secret, "PASSWORD=hush-word"})
	h.step(in)
	if stored, _ := json.Marshal(h.state); strings.Contains(string(stored), "hush") {
		t.Fatalf("a secret is stored:\n%s", stored)
	}
}
