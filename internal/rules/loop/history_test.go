package loop_test

import (
	"encoding/json"
	"fmt"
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

func TestPlainSentencesAreHaltedInTheEnd(t *testing.T) {
	var speech loop.Speech
	got := speech.Write(strings.Repeat("The build is still broken.\n", 60))
	if want := (loop.Verdict{Kind: loop.Halt, Cycle: 1, Rounds: 50, Spoken: true}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{loop.Verdict{Cycle: 1, Rounds: 3}.Note("make"), "the same call (`make`) 3 times in a row with the same result."},
		{loop.Verdict{Cycle: 2, Rounds: 3}.Note(""), "the same 2 calls 3 times in a row with the same results."},
		{loop.Verdict{Cycle: 1, Rounds: 6}.Detail(""), "The agent tried the same call 6 times in a row with nothing new."},
		{loop.Verdict{Cycle: 3, Rounds: 6}.Detail("make"), "the same 3 calls (among them `make`) 6 times"},
		{loop.Verdict{Cycle: 1, Rounds: 6, Spoken: true}.Detail("make"), "The agent said the same thing 6 times"},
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
