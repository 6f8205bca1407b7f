package diff_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/drover-sh/drover/internal/review/diff"
)

// Pass -rapid.seed=0 for a fresh seed, and -rapid.checks for a longer search.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20270105", "rapid.checks": "300"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func drawPatch(t *rapid.T) string {
	var patch strings.Builder
	for file := range rapid.IntRange(1, 4).Draw(t, "files") {
		fmt.Fprintf(&patch, "diff --git a/f%d b/f%[1]d\n--- a/f%[1]d\n+++ b/f%[1]d\n", file)
		before, after := 0, 0
		for range rapid.IntRange(0, 3).Draw(t, "hunks") {
			var body strings.Builder
			var oldLines, newLines int
			for range rapid.IntRange(1, 25).Draw(t, "lines") {
				sign := rapid.SampledFrom([]string{" ", "+", "-"}).Draw(t, "sign")
				word := rapid.SampledFrom([]string{"x", "é世🙂", "@@ -1 +1 @@", "diff --git ", "\\\r"}).Draw(t, "word")
				body.WriteString(sign + strings.Repeat(word, rapid.SampledFrom([]int{0, 1, 2, 5, 30, 300}).Draw(t, "length")) + "\n")
				oldLines += strings.Count(" -", sign)
				newLines += strings.Count(" +", sign)
			}
			if rapid.Bool().Draw(t, "unended") {
				body.WriteString("\\ No newline at end of file\n")
			}
			fmt.Fprintf(&patch, "@@ -%d,%d +%d,%d @@ func f()\n%s", before+min(oldLines, 1), oldLines, after+min(newLines, 1), newLines, &body)
			before, after = before+oldLines+7, after+newLines+7
		}
	}
	return patch.String()
}

// numbered reads patches as a reviewer would: each line with its file and numbers, and its pieces joined.
func numbered(t *rapid.T, patches ...string) (lines []string) {
	continues := false
	for _, patch := range patches {
		var file string
		var before, after, oldLeft, newLeft int
		for line := range strings.SplitSeq(strings.TrimSuffix(patch, "\n"), "\n") {
			switch {
			case strings.HasPrefix(line, `\ This line continues`):
				continues = true
			case strings.HasPrefix(line, `\`):
				lines[len(lines)-1] += line
			case oldLeft+newLeft > 0:
				label := fmt.Sprint(file, before, after, line[:1])
				if !continues {
					lines = append(lines, label)
				} else if !strings.HasPrefix(lines[len(lines)-1], label) {
					t.Fatalf("a piece at %s continues another line", label)
				}
				lines[len(lines)-1] += line[1:]
				continues = false
				inOld, inNew := strings.Count(" -", line[:1]), strings.Count(" +", line[:1])
				before, oldLeft, after, newLeft = before+inOld, oldLeft-inOld, after+inNew, newLeft-inNew
			case strings.HasPrefix(line, "+++ b/"):
				if file = line; !slices.Contains(lines, file) {
					lines = append(lines, file)
				}
			case strings.HasPrefix(line, "diff --git a/"), strings.HasPrefix(line, "--- a/"):
			default:
				if _, err := fmt.Sscanf(line, "@@ -%d,%d +%d,%d @@", &before, &oldLeft, &after, &newLeft); err != nil {
					t.Fatalf("stray line %q", line)
				}
				before, after = before+1-min(oldLeft, 1), after+1-min(newLeft, 1)
			}
		}
		if oldLeft != 0 || newLeft != 0 {
			t.Fatalf("a hunk's counts are off in\n%s", patch)
		}
	}
	return lines
}

func TestSplitKeepsEveryLineAndItsNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		patch, limit := drawPatch(t), rapid.IntRange(-1, 20000).Draw(t, "limit")
		parts := diff.Parse(patch).Split(limit)
		if delta := cmp.Diff(numbered(t, patch), numbered(t, parts...)); delta != "" {
			t.Fatal(delta)
		}
		const headerAndRoom = 42 + 256
		for _, part := range parts {
			if len(part) > max(limit, headerAndRoom) || !utf8.ValidString(part) || !strings.HasPrefix(part, "diff --git ") {
				t.Fatalf("a part of %d bytes:\n%s", len(part), part)
			}
		}
		if len(patch) <= limit && !slices.Equal(parts, []string{patch}) {
			t.Fatal("a patch that fits was changed")
		}
		if !slices.Equal(parts, diff.Parse(patch).Split(limit)) {
			t.Fatal("a second split differs")
		}
	})
}

func TestSplitCutsBetweenFilesFirst(t *testing.T) {
	body := strings.Repeat("+line\n", 100) + "+end"
	a, b, c := change("a", body), change("b", body), change("c", body)
	if got := diff.Parse(a + b + c).Split(len(a) * 5 / 2); !slices.Equal(got, []string{a + b, c}) {
		t.Errorf("got %q", got)
	}
}

func FuzzAnyText(f *testing.F) {
	f.Add(sample, 10)
	f.Add("", 0)
	f.Add("diff --git \n@@ -\n\n\\§"+strings.Repeat("§", 300), 1)
	f.Fuzz(func(t *testing.T, patch string, limit int) {
		d := diff.Parse(patch)
		if len(d.Angles()) == 0 {
			t.Error("no angles")
		}
		if joined := strings.Join(d.Split(len(patch)), ""); joined != patch {
			t.Errorf("got %q", joined)
		}
		if parts := d.Split(limit); (len(parts) == 0) != (patch == "") {
			t.Errorf("got %d parts", len(parts))
		}
	})
}
