package chat_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover/internal/notify/chat"
)

func TestSplit(t *testing.T) {
	lines := func(n int) string { return strings.Repeat("123456789\n", n) }
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"nothing":                {" \n", nil},
		"at a line's end":        {lines(250), []string{lines(199), lines(51)}},
		"before a block":         {lines(50) + "```\n" + lines(190) + "```", []string{lines(50), "```\n" + lines(190) + "```"}},
		"a block keeps its kind": {"```go\n" + lines(250) + "```", []string{"```go\n" + lines(199) + "```", "```go\n" + lines(51) + "```"}},
		"no empty block":         {"```go\n" + lines(199) + "```\nend", []string{"```go\n" + lines(199) + "```", "\nend"}},
		"an open block is shut":  {"```\ncut off", []string{"```\ncut off\n```"}},
	} {
		if got, _ := chat.Split(c.text, 10); !cmp.Equal(c.want, got) {
			t.Errorf("%s: %s", name, cmp.Diff(c.want, got))
		}
	}
}

// A letter is a character that a reader must get, and whether it shows as code.
type letter struct {
	Rune rune
	Code bool
}

// render reads Markdown as a reader sees it. The tests' only language is "go".
func render(s string) (letters []letter, open bool) {
	ticks := 0
	for _, r := range s + " " {
		if r == '`' {
			ticks++
			continue
		}
		open, ticks = open != (ticks >= 3), 0
		if !unicode.IsSpace(r) && r != 'g' && r != 'o' {
			letters = append(letters, letter{r, open})
		}
	}
	return letters, open
}

func TestSplitKeepsWhatAReaderSees(t *testing.T) {
	pieces := []string{"\n```go\n", "\n```\n", "``` ,", " ````, ", " `x` ", "\n", " ", "é", "😀", "words ", "a line of text\n"}
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		var text strings.Builder
		for text.Len() < 7000 {
			piece := pieces[random.IntN(len(pieces))]
			if !strings.Contains(piece, "```") {
				piece = strings.Repeat(piece, 1+random.IntN(1<<random.IntN(11)))
			}
			text.WriteString(piece)
		}
		want, _ := render(text.String())
		var got []letter
		for _, part := range checkedSplit(t, text.String()) {
			letters, _ := render(part)
			got = append(got, letters...)
		}
		if !slices.Equal(want, got) {
			t.Fatalf("round %d: the parts read differently from %q", round, text.String())
		}
	}
}

func checkedSplit(t *testing.T, text string) []string {
	parts, rest := chat.Split(text, len(text))
	if rest != "" {
		t.Fatalf("%q is left over", rest)
	}
	for _, part := range parts {
		_, open := render(part)
		if length := len(utf16.Encode([]rune(part))); open || length > chat.MaxLength || !utf8.ValidString(part) || strings.TrimSpace(part) == "" {
			t.Fatalf("a part of %d characters is long, open, broken or blank: %q", length, part)
		}
	}
	return parts
}

func FuzzSplit(f *testing.F) {
	f.Add("`", uint16(5000))
	f.Add("```𝔤𝔬\n😀", uint16(900))
	f.Fuzz(func(t *testing.T, piece string, times uint16) {
		checkedSplit(t, strings.Repeat(strings.ToValidUTF8(piece, ""), int(times)%(20000/(len(piece)+1)+1)))
	})
}
