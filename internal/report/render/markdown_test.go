package render_test

import (
	"bytes"
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	htmlrenderer "github.com/yuin/goldmark/v2/renderer/html"
	"pgregory.net/rapid"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/report/render"
)

// Pass -rapid.seed=0 for a fresh seed, and -rapid.checks for a longer search.
func init() {
	for name, value := range map[string]string{"rapid.seed": "20270105", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

const commit = "0123456789abcdef0123456789abcdef01234567"

func sample() drover.Review {
	return drover.Review{
		ID: "review-k3q7", Verdict: drover.VerdictNotConverged, Detail: "One finding is left after 2 rounds.",
		Rounds: 2, Head: commit, Target: "branch login against main", Verify: "make test", Verified: true, Apply: "git merge fixes",
		Findings: []drover.Finding{
			{
				ThreadID: "F1", Status: drover.FindingFixed, Round: 1, FixingCommit: commit, FixerNote: "Added a test.",
				Report:     drover.Report{Severity: "high", Summary: "Off by one", File: "a.go", Line: 3, Recommendation: "Use <", Source: "correctness"},
				Duplicates: []drover.Report{{Summary: "Reads past the end", File: "a.go", Line: 4, Source: "security"}},
			},
			{Status: drover.FindingRejected, Round: 1, Rationale: "It is checked above.", Report: drover.Report{Severity: "low", Summary: "No check", Source: "@reviewer"}},
			{
				Status: drover.FindingDeferred, Round: 2, Rationale: "Older than this branch.", FollowUpDraft: &drover.Draft{Title: "Add an index", Body: "On user_id.\n\nSee #12."},
				Report: drover.Report{Severity: "medium", Summary: "Slow query", File: "db.go", Source: "simplicity"},
			},
			{
				ThreadID: "F2", Status: drover.FindingOpen, Round: 2,
				Report: drover.Report{Severity: "high", Summary: "`Close` leaks", File: "my dir/é#.go", Line: 9, Recommendation: "Write:\n```go\ndefer f.Close()\n```", Source: "tests"},
			},
		},
	}
}

func TestMarkdown(t *testing.T) {
	want := strings.ReplaceAll(`# Review: not converged

branch login against main · at '0123456789' · 2 rounds · 1 open, 1 fixed, 1 deferred, 1 rejected · 'review-k3q7'

One finding is left after 2 rounds.

'make test' passed at this commit.

To apply the fixes:

'''
git merge fixes
'''

## Open

### F2 · high · 'my dir/é#.go:9'

'Close' leaks

**To fix:** Write:

'''
defer f.Close()
'''

Found in round 2 by tests.

## Fixed

### F1 · high · 'a.go:3'

Off by one

**Fixed in** '0123456789'.

**Fixer:** Added a test.

Found in round 1 by correctness, security.

- Also: Reads past the end · 'a.go:4'

## Deferred

### medium · 'db.go'

Slow query

**Why:** Older than this branch.

**Follow-up draft:** Add an index

> On user_id.
>
> See '#12'.

Found in round 2 by simplicity.

## Rejected

### low

No check

**Why:** It is checked above.

Found in round 1 by '@reviewer'.
`, "'", "`")
	if diff := cmp.Diff(want, render.Markdown(sample())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func rendered(t rapid.TB, markdown string) string {
	var page bytes.Buffer
	document := parser.New(parser.WithExtensions(extension.NewGFMParser(), extension.NewFootnoteParser())).Parse([]byte(markdown))
	renderer := htmlrenderer.New(htmlrenderer.WithExtensions(extension.NewGFMHTMLRenderer(), extension.NewFootnoteHTMLRenderer()))
	if err := renderer.Render(&page, []byte(markdown), document); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestTextReadsAsItWasWritten(t *testing.T) {
	for written, want := range map[string]string{
		"Use `a < b` and ``x`y``":      "Use <code>a &lt; b</code> and <code>x`y</code>",
		"*p = a[i] & _x_ \\ `":         "*p = a[i] &amp; _x_ \\ `",
		"<img src=x> &amp; ![a](b)":    "&lt;img src=x&gt; &amp;amp; ![a](b)",
		"Ask (@team), fixes #1.":       "Ask (<code>@team</code>), fixes <code>#1</code>.",
		"See https://example.com/a_b.": "See <code>https://example.com/a_b</code>.",
		"1. one\n- two\n===":           "1. one<br>\n- two<br>\n===",
	} {
		page := rendered(t, render.Inline(drover.Finding{Report: drover.Report{Summary: written}}))
		if !strings.HasPrefix(page, "<p>"+want+"</p>") {
			t.Errorf("%q shows as %s", written, page)
		}
	}
}

// withText is the sample with s in every text that comes from outside.
func withText(s string) drover.Review {
	r := sample()
	r.Target, r.Detail, r.Verify, r.Apply = s, drover.OptionalText(s), drover.OptionalText(s), drover.OptionalText(s)
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Summary, f.File, f.Recommendation, f.Source, f.Rationale, f.FixerNote = s, s, s, s, s, s
		f.Duplicates, f.FollowUpDraft = []drover.Report{{Summary: s, File: s + "2", Source: s}}, &drover.Draft{Title: s, Body: s}
	}
	return r
}

func everyDocument(r drover.Review) string {
	return strings.Join([]string{
		render.Markdown(r), render.RoundBody(r, func(drover.Finding) bool { return true }), render.RoundBody(r, func(drover.Finding) bool { return false }),
		render.Inline(r.Findings[3]), render.FixReply(r.Findings[0]),
	}, "\n\n")
}

func TestNoTextBecomesMarkup(t *testing.T) {
	pieces := []string{
		"`", "``", "```", "~~~", "~", "\n", "\n\n", "\r", " ", "    ", "\t", "\\", "*", "**", "_", "a", "1", ".", "1. ", ")", "(", "- ", "+", "---", "===",
		"# ", "#", "> ", "|", "|-|", ":", "[", "]", "[^", "![a](b)", "[a]: b", "[x] ", "<", ">", "<b>", "<!--", "-->", "<!-", "-", "&", "&#64;", "&num;", "@", "@me",
		"#1", "GH-", "http", "://", "www.", "a.com", "\x1b", "\x00", "\u202e", "\u00a0", "\"", "!", "suggestion",
	}
	inCode := regexp.MustCompile(`(?s)<code>.*?</code>`)
	tag, textTag := regexp.MustCompile(`<[^>]*>`), regexp.MustCompile(`^</?(p|br|pre)>$`)
	notifies := regexp.MustCompile(`(?i)@\w|#\d|gh-\d|://|www\.`)
	outline := func(page string) []string {
		return slices.DeleteFunc(tag.FindAllString(inCode.ReplaceAllString(page, ""), -1), textTag.MatchString)
	}
	want := outline(rendered(t, everyDocument(withText("plain"))))
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8)
		s := strings.Join(slices.Concat(some.Draw(t, "before"), []string{rapid.SampledFrom([]string{"z", "\nz\n"}).Draw(t, "word")}, some.Draw(t, "after")), "")
		markdown := everyDocument(withText(s))
		page := rendered(t, markdown)
		if diff := cmp.Diff(want, outline(page)); diff != "" {
			t.Fatalf("%q changes the outline:\n%s", s, diff)
		}
		if live := notifies.FindString(inCode.ReplaceAllString(page, " ")); live != "" || strings.Contains(markdown, "<!--") {
			t.Fatalf("%q leaves a marker or %q:\n%s", s, live, markdown)
		}
	})
}
