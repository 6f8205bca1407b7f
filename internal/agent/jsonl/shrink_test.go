package jsonl

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/drover-sh/drover/internal/sys/text"
)

// tiny limits let short inputs reach every case.
var tiny = limits{buffer: 16, longString: 128, shortString: 32, crowded: 400, full: 800, reserve: 40, tail: 60}

// largestLine is the full part and two runs of members. Each of the three can
// overshoot by one member, whose key and value are each a head and a mark.
func (l limits) largestLine() int {
	member := 2 * (l.shortString + len(text.CutMark(1<<62, [sha256.Size]byte{})) + len(`"":`))
	return l.full + 2*l.tail + 3*member
}

func TestDefaultLimitsKeepMaxLine(t *testing.T) {
	if l := defaultLimits(); l.largestLine() > MaxLine || l.crowded+2*l.longString > l.full {
		t.Errorf("%+v allow a line above MaxLine", l)
	}
}

var stringPieces = []string{
	"a", "plain words", "é", "世", "😀", "\xff", "\xe4\xb8", "\ufffd", "]", "}", ",",
	`\n`, `\"`, `\\`, `\/`, `\u0000`, `\u00E9`, `\ud83d\ude00`, `\ud83d`, `\ude00`,
}

func randomString(random *rand.Rand) string {
	var s strings.Builder
	for range random.IntN(1 << random.IntN(9)) {
		s.WriteString(stringPieces[random.IntN(len(stringPieces))])
	}
	return `"` + s.String() + `"`
}

func randomValue(random *rand.Rand, depth int) string {
	kind := random.IntN(2 + 3*min(depth, 1))
	switch kind {
	case 0:
		return []string{"true", " null ", "-1.5e+3", "0"}[random.IntN(4)]
	case 1:
		return randomString(random)
	}
	parts := make([]string, random.IntN(8))
	for i := range parts {
		if parts[i] = randomValue(random, depth-1); kind > 2 {
			parts[i] = randomString(random) + ":" + parts[i]
		}
	}
	if kind > 2 {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, " ,\t") + "]"
}

func TestRandomValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		checkLine(t, []byte(randomString(random)))
		checkLine(t, []byte(randomValue(random, 3)))
	}
}

func FuzzReader(f *testing.F) {
	f.Add("", "x", "", uint8(200))
	f.Add("[", `{"a":[1.5,"]"]},`, "null]", uint8(200))
	f.Add("{", `"key":[true],`, `"z":{}}`, uint8(200))
	for _, piece := range stringPieces {
		f.Add(`"`, piece, `"`, uint8(150))
	}
	f.Fuzz(func(t *testing.T, before, middle, after string, count uint8) {
		line := strings.ReplaceAll(before+strings.Repeat(middle, int(count))+after, "\n", "")
		if strings.TrimSpace(line) != "" {
			checkLine(t, []byte(line))
		}
	})
}

// checkLine holds the reader to its promises, with encoding/json as the judge.
func checkLine(t *testing.T, in []byte) {
	t.Helper()
	read := func(line []byte) []byte {
		out := firstLine(t, newReader(iotest.HalfReader(thenNextLine(bytes.NewReader(line))), tiny))
		if len(out) > tiny.largestLine() {
			t.Fatalf("%q became %d bytes", line, len(out))
		}
		return out
	}
	out := read(in)
	if !json.Valid(in) {
		return
	}
	if !json.Valid(out) || utf8.Valid(in) && !utf8.Valid(out) {
		t.Fatalf("%q became invalid: %q", in, out)
	}

	var last struct{ ID int }
	if wrapped := read([]byte(`{"payload":` + string(in) + `,"id":7}`)); json.Unmarshal(wrapped, &last) != nil || last.ID != 7 {
		t.Fatalf("the last field is lost in %q", wrapped)
	}

	var whole, got string
	if json.Unmarshal(in, &whole) != nil {
		return
	}
	_ = json.Unmarshal(out, &got)
	head, cut := strings.CutSuffix(got, text.CutMark(int64(len(whole)), sha256.Sum256([]byte(whole))))
	long := len(bytes.TrimSpace(in))-len(`""`) > tiny.longString
	if cut != long || !cut && got != whole || !strings.HasPrefix(whole, head) {
		t.Fatalf("%q became %q", whole, got)
	}
}
