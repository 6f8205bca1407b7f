package loop_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/rules/loop"
)

// after returns the history of commands that all ran and failed.
func after(h loop.History, commands ...string) loop.History {
	for _, command := range commands {
		h, _ = h.After(loop.Called(bash(command)).Returned("no", true))
	}
	return h
}

func TestTwoRefusalsComeBeforeTheHalt(t *testing.T) {
	h := after(loop.History{}, "a", "b", "a", "b", "a", "b")
	refusal := loop.Verdict{Kind: loop.Refuse, Cycle: 2, Rounds: 3}
	for i, want := range []loop.Verdict{refusal, refusal, refusal, refusal, {Kind: loop.Halt, Cycle: 2, Rounds: 6}} {
		var got loop.Verdict
		if h, got = h.Before(loop.Called(bash([]string{"a", "b"}[i%2]))); got != want {
			t.Fatalf("try %d: got %+v, want %+v", i+1, got, want)
		}
	}
}

func TestAnAgentThatHeedsTheNoteStartsAfresh(t *testing.T) {
	for _, other := range []string{"make clean", "sleep 5"} {
		h := after(loop.History{}, "make", "make", "make")
		h, _ = h.Before(loop.Called(bash("make")))
		h, _ = h.Before(loop.Called(bash("make")))
		for i, command := range []string{other, "make", "make", "make"} {
			var got loop.Verdict
			if h, got = h.Before(loop.Called(bash(command))); got.Kind != loop.Pass {
				t.Fatalf("after %q, call %d: got %+v", other, i, got)
			}
			h = after(h, command)
		}
	}
}

func TestNothingIsRefusedWhileANewCallRuns(t *testing.T) {
	h := after(loop.History{}, "make", "make", "make")
	h, _ = h.Before(loop.Called(bash("./configure")))
	if _, got := h.Before(loop.Called(bash("make"))); got.Kind != loop.Pass {
		t.Errorf("got %+v", got)
	}
}

func TestTheSameCommandElsewhereIsAnotherCall(t *testing.T) {
	call := bash("make")
	call.Dir = "/repo/docs"
	if _, got := after(loop.History{}, "make", "make", "make").Before(loop.Called(call)); got.Kind != loop.Pass {
		t.Errorf("got %+v", got)
	}
}

func TestAChangeAnywhereInALargeOutputIsNew(t *testing.T) {
	call, output := loop.Called(bash("make")), strings.Repeat("compiled unit 7 in 12ms\n", 50_000)
	for _, at := range []int{0, len(output) / 2, len(output)} {
		if call.Returned(output[:at]+"!"+output[at:], false) == call.Returned(output, false) {
			t.Errorf("a change at byte %d was lost", at)
		}
	}
	if call.Returned(output, true) == call.Returned(output, false) {
		t.Error("a failure looks like a success")
	}
}

func TestACycleOfUpToSixteenCallsIsHaltedInAnyOrder(t *testing.T) {
	chance := rand.New(rand.NewPCG(1, 2))
	for size := 1; size <= 16; size++ {
		for name, pick := range map[string]func(int) int{
			"fixed":  func(i int) int { return i % size },
			"random": func(int) int { return chance.IntN(size) },
		} {
			r := run{round: 1}
			for i := 0; i < 30*size && r.halted == 0; i++ {
				if call := loop.Called(bash(fmt.Sprint("grep -r name", pick(i)))); r.ask(call) {
					r.after(call.Returned("", true))
				}
			}
			if r.refused == 0 || r.halted == 0 {
				t.Errorf("%d calls in %s order: refused %v, halted %v", size, name, r.refused != 0, r.halted != 0)
			}
		}
	}
}

func TestAnAgentThatSleepsLongerAfterTheNoteMayGoOnWaiting(t *testing.T) {
	r := run{round: 1}
	poll := func(command string) {
		if call := loop.Called(bash(command)); r.ask(call) {
			r.after(call.Returned("pending", false))
		}
	}
	for range 1802 {
		poll("sleep 1; gh pr checks")
	}
	if r.refused == 0 {
		t.Fatal("no note came")
	}
	for range 360 {
		poll("sleep 60; gh pr checks")
	}
	if r.halted != 0 {
		t.Error("halted")
	}
}

func TestTextThatIsCutOffIsHaltedOnlyIfItMostlyRepeats(t *testing.T) {
	var report strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&report, "Chapter %d is translated.\n", i)
	}
	for text, want := range map[string]loop.VerdictKind{
		strings.Repeat("count ", 50):                           loop.Halt,
		"I will count them. " + strings.Repeat("count ", 1000): loop.Halt,
		strings.Repeat("数", 500):                               loop.Halt,
		strings.Repeat(report.String()[:1000], 4):              loop.Halt,
		"on and on":     loop.Pass,
		report.String(): loop.Pass,
		report.String() + strings.Repeat("| - | - | - |\n", 100): loop.Pass,
	} {
		var speech loop.Speech
		if got := speech.Write(text); got.Kind != loop.Pass {
			t.Errorf("%.40q was halted before it was cut off: %+v", text, got)
		}
		if got := speech.CutOff(); got.Kind != want {
			t.Errorf("%.40q: got %+v, want kind %d", text, got, want)
		}
	}
}

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{loop.Verdict{Cycle: 1, Rounds: 3}.Note("make"), "the same call (`make`) 3 times in a row with the same result."},
		{loop.Verdict{Cycle: 2, Rounds: 3}.Note(""), "the same 2 calls 3 times in a row with the same results."},
		{loop.Verdict{Cycle: 1, Rounds: 6}.Detail(""), "The agent tried the same call 6 times in a row with nothing new."},
		{loop.Verdict{Cycle: 3, Rounds: 6}.Detail("make"), "the same 3 calls (among them `make`) 6 times"},
		{loop.Verdict{Cycle: 1, Rounds: 6, Spoken: true}.Detail("make"), "The agent said the same thing 6 times"},
		{loop.Verdict{Stale: 40}.Note("make"), "your last 40 calls showed you nothing new."},
		{loop.Verdict{Stale: 46}.Detail("make"), "The agent saw nothing new in its last 46 calls (among them `make`)."},
		{loop.Verdict{Stale: 900, Spoken: true}.Detail(""), "only repeated itself for the last 900 bytes"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("%q lacks %q", c.got, c.want)
		}
	}
}

func TestAStoredHistoryCarriesOn(t *testing.T) {
	const stored = `{"calls":[{"c":210160089430142,"w":23543152865714},{"c":210160089430142,"w":23543152865714},{"c":210160089430142,"w":23543152865714}],"warning":{"cycle":[{"c":210160089430142,"w":23543152865714}],"rounds":3,"tries":[2,0,0,0]}}`
	var h loop.History
	if err := json.Unmarshal([]byte(stored), &h); err != nil {
		t.Fatal(err)
	}
	if _, got := h.Before(loop.Called(bash("make"))); got.Kind != loop.Halt {
		t.Errorf("got %+v, want a halt after two stored refusals", got)
	}
}

func BenchmarkGate(b *testing.B) {
	call := bash(`cd internal/store && go test -run 'TestOpen' -count=1 ./... 2>&1 | tail -20`)
	for _, steps := range []int{0, 100, 10_000} {
		var h loop.History
		for i := range steps {
			h = after(h, fmt.Sprint("cat file", i))
		}
		b.Run(fmt.Sprint(steps, " steps"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				h.Before(loop.Called(call))
			}
		})
	}
}

func BenchmarkReturned(b *testing.B) {
	call := loop.Called(bash("make"))
	for name, piece := range map[string]string{
		"log": "2026-12-25T08:42:04Z INFO compiled internal/store/open.go in 12ms\n", "digits": "1.1:1 ", "labels": "req_",
	} {
		output := strings.Repeat(piece, 4<<20/len(piece))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				call.Returned(output, false)
			}
		})
	}
}

func BenchmarkSpeech(b *testing.B) {
	const chunk = "The store opens its file once, and keeps a pool of readers. "
	b.SetBytes(int64(len(chunk)))
	var speech loop.Speech
	for b.Loop() {
		speech.Write(chunk)
	}
}
