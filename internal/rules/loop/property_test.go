package loop_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/drover-sh/drover/internal/rules/loop"
)

// Pass -rapid.seed=0 for a fresh seed, and -rapid.checks for a longer search.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20270105", "rapid.checks": "200"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func encode(t *rapid.T, h loop.History) string {
	data, err := json.Marshal(h)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAHistoryIsASmallValueThatSurvivesTheStore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h loop.History
		var earlier []loop.History
		var stored []string
		kinds := rapid.IntRange(1, 6).Draw(t, "kinds")
		for range rapid.IntRange(1, 80).Draw(t, "steps") {
			secret := fmt.Sprint("secret ", rapid.IntRange(1, kinds).Draw(t, "which"))
			step, judge := loop.Called(bash(secret)), loop.History.After
			switch rapid.IntRange(0, 3).Draw(t, "move") {
			case 0:
				judge = loop.History.Before
			case 1:
				var speech loop.Speech
				speech.Write(secret)
				step, _ = speech.End()
			default:
				step = step.Returned(secret, false)
			}

			data := encode(t, h)
			if len(data) > 2048 || strings.Contains(data, "secret") || h.IsZero() != (data == "{}") {
				t.Fatalf("stored as %d bytes, IsZero %v: %s", len(data), h.IsZero(), data)
			}
			var loaded loop.History
			if err := json.Unmarshal([]byte(data), &loaded); err != nil {
				t.Fatal(err)
			}
			next, verdict := judge(h, step)
			again, same := judge(loaded, step)
			if verdict != same || !reflect.DeepEqual(next, again) {
				t.Fatalf("got %+v and %+v, but %+v and %+v after the store", verdict, next, same, again)
			}
			earlier, stored = append(earlier, next), append(stored, encode(t, next))
			after(h, "another future") // This would overwrite an array shared with next.
			h = next
		}
		for i, h := range earlier {
			if now := encode(t, h); now != stored[i] {
				t.Fatalf("history %d changed from %s to %s", i, stored[i], now)
			}
		}
	})
}

func TestACallOutsideTheCycleAlwaysPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h loop.History
		cycle := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 4).Draw(t, "cycle")
		for range rapid.IntRange(0, 5).Draw(t, "rounds") {
			h = after(h, cycle...)
		}
		h, _ = h.Before(loop.Called(bash(cycle[0])))
		if _, got := h.Before(loop.Called(bash("new"))); got.Kind != loop.Pass {
			t.Fatalf("got %+v", got)
		}
	})
}

// scraps returns text made of the given pieces and of stray bytes.
func scraps(pieces ...string) *rapid.Generator[string] {
	stray := rapid.Map(rapid.Byte(), func(c byte) string { return string([]byte{c}) })
	some := rapid.SampledFrom(pieces)
	return rapid.Map(rapid.SliceOfN(rapid.OneOf(some, some, some, stray), 0, 12), func(parts []string) string {
		return strings.Join(parts, "")
	})
}

func TestChunksMakeNoDifferenceToSpeech(t *testing.T) {
	texts := scraps("Let me look again. ", "It fails.", "再检查一下。", "\n", "\n\n", "```", "- ", "  ", "a.go")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(texts.Draw(t, "text"), rapid.IntRange(1, 12).Draw(t, "times"))
		var whole, chunked loop.Speech
		want := whole.Write(text)
		var got loop.Verdict
		for rest := text; rest != ""; {
			size := rapid.IntRange(1, min(len(rest), 20)).Draw(t, "size")
			got, rest = chunked.Write(rest[:size]), rest[size:]
		}
		wantStep, _ := whole.End()
		gotStep, ok := chunked.End()
		if got != want || gotStep != wantStep || ok != (strings.Trim(text, " \t\r\n") != "") {
			t.Fatalf("got %+v, %v, %v; want %+v, %v", got, gotStep, ok, want, wantStep)
		}
		if chunked != (loop.Speech{}) {
			t.Fatal("End left something behind")
		}
	})
}

func TestNoNoiseHidesALaterLine(t *testing.T) {
	commands := scraps("bash -lc ", "'", `"`, `\`, "$", "#", "\n", " ", "-", "--", "2>", "a", ";")
	outputs := scraps("pid", "req_", "request", "id", "node", "duration_", "/tmp/", "tmp", "0x", "25T", "08", ":", ".", "m", "µ", " ")
	rapid.Check(t, func(t *rapid.T) {
		call, output := loop.Called(bash("x "+commands.Draw(t, "command"))), outputs.Draw(t, "output")
		if call.Returned(output, false) == call.Returned(output+"\n1", false) ||
			call.Returned(output+"\n1", false) == call.Returned(output+"\n2", false) {
			t.Fatal("a count was taken for noise")
		}
	})
}
