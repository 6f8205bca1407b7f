package web

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func markdownCases() map[string]string {
	const away = `" target="_blank" rel="noopener noreferrer nofollow">`
	return map[string]string{
		"__init__.py a*b*c 2**8 or 2**4":      "<p>__init__.py a*b*c 2**8 or 2**4</p>",
		"2**8+2**4 ***a*** src/**/a/**/b _b_": "<p>2**8+2**4 *<strong>a</strong>* src/**/a/**/b _b_</p>",
		"# Title":                             "<h3>Title</h3>",
		"**a** `<b>`":                         "<p><strong>a</strong> <code>&lt;b&gt;</code></p>",
		"<script>\nalert(1)\n</script>":       "<p>&lt;script&gt;\nalert(1)\n&lt;/script&gt;</p>",
		"a <img src=x onerror=y> <!-- b":      "<p>a &lt;img src=x onerror=y&gt; &lt;!-- b</p>",
		"[a](javascript:alert(1))":            "<p>a (javascript:alert(1))</p>",
		"[a](JaVa&#115;cript:b)":              "<p>a (JaVascript:b)</p>",
		"[a][r]\n\n[r]: data:text/html,b":     "<p>a (data:text/html,b)</p>",
		"<vbscript:a> a@b.example":            "<p>vbscript:a a@b.example</p>",
		"[a](/sessions/s) [b](//c.test)":      "<p>a (/sessions/s) b (//c.test)</p>",
		`[a](https://b.test/"onclick="c)`:     `<p><a href="https://b.test/&#34;onclick=&#34;c" title="https://b.test/&#34;onclick=&#34;c` + away + "a</a></p>",
		"![a](https://b.test/?secret)":        `<p><a href="https://b.test/?secret" title="https://b.test/?secret` + away + "image: a</a></p>",
		"rm \u202egnp.exe \x1b[31mred":        "<p>rm gnp.exe red</p>",
		"```\"><b\ncode\n```":                 "<pre><code class=\"language-&quot;&gt;&lt;b\">code\n</code></pre>",
		strings.Repeat(">", deepestLine+1):    "<pre>" + strings.Repeat("&gt;", deepestLine+1) + "</pre>",
	}
}

func TestMarkdownLoadsAndRunsNothing(t *testing.T) {
	for source, want := range markdownCases() {
		if got := strings.TrimSpace(string(markdown(source))); got != want {
			t.Errorf("%q:\n got %s\nwant %s", source, got, want)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	for source := range markdownCases() {
		f.Add(source)
	}
	f.Add("| a |\n| -: |\n| b |\n\n- [x] c\n\n3. ~~d~~\n\n---\n> e  \nf www.g.test")
	harmless := regexp.MustCompile(`</?(p|pre|code|em|strong|del|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|h[3-6]|hr|br|a)>|` +
		`<(code class="language-[^"<>]*"|ol start="\d+"|t[hd] align="\w+"|input (checked="" )?disabled="" type="checkbox")>|` +
		`<a href="(?i:https?)://[^"<>]*" title="[^"<>]*" target="_blank" rel="noopener noreferrer nofollow">`)
	f.Fuzz(func(t *testing.T, source string) {
		if rest := harmless.ReplaceAllString(string(markdown(source)), ""); strings.ContainsAny(rest, "<>") {
			t.Errorf("%q gives %q", source, markdown(source))
		}
	})
}

func TestDiffLines(t *testing.T) {
	want := []diffLine{
		{Kind: fileLine, Text: "a.sql"},
		{Kind: removedLine, Text: "--- a comment"},
		{Kind: addedLine, Text: "+++ another"},
		{Kind: hunkLine, Text: "@@ -7,2 +9,2 @@ func +1"},
		{Kind: sameLine, Text: " kept", Old: 7, New: 9},
		{Kind: removedLine, Text: "-old", Old: 8},
		{Kind: addedLine, Text: "+new", New: 10},
		{Kind: hunkLine, Text: `\ No newline`},
	}
	got := diffLines("--- a.sql\n+++ a.sql\n@@\n--- a comment\n+++ another\n@@ -7,2 +9,2 @@ func +1\n kept\n-old\n+new\n\\ No newline\n")
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(diffLine{})); diff != "" {
		t.Error(diff)
	}
}

func TestProseKeepsItsMarksAndItsLines(t *testing.T) {
	for source, want := range map[string]string{
		"__init__.py passes *args*\r\nto `<b>`":   "<p class=\"typed\">__init__.py passes *args*\nto <code>&lt;b&gt;</code></p>",
		"Do:\n````go\n\ta\u202e\n```\n````\nthen": "<p class=\"typed\">Do:</p><pre>\ta<mark>U+202E</mark>\n```</pre><p class=\"typed\">then</p>",
		"```\nunclosed": "<pre>unclosed</pre>",
	} {
		if got := string(prose(source)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestColourChangesNoText(t *testing.T) {
	const patch = "@@ -1,3 +1,3 @@\n /* a\r\n-<b> */ x := \"\u200b\"\n+c */ return 1\n \n\\ No newline\n"
	tags := regexp.MustCompile(`</?span[^>]*>`)
	for _, file := range []string{"a.go", "a.py", "a.md", "a.html", "Makefile", "a.unknown"} {
		lines, room := diffLines(patch), colouredBytes
		colour(file, lines, &room)
		for i, line := range diffLines(patch) {
			if got, want := tags.ReplaceAllString(string(lines[i].HTML()), ""), tags.ReplaceAllString(string(line.HTML()), ""); got != want {
				t.Errorf("%s: got %s, want %s", file, got, want)
			}
		}
		if got := string(lines[3].HTML()); file == "a.go" && got != `+<span class="comment">c */</span> <span class="keyword">return</span> <span class="number">1</span>` {
			t.Error(got)
		}
	}
}

func TestALinkWorksOnceAndNotForLong(t *testing.T) {
	var l links
	now := time.Now()
	used, _ := l.add(now)
	late, expires := l.add(now)
	if got := []bool{l.use("", now), l.use(used, now), l.use(used, now), l.use(late, expires)}; !cmp.Equal(got, []bool{false, true, false, false}) {
		t.Errorf("no code, a code, that again and a late one give %v", got)
	}
}
