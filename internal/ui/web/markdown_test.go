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
		"# Title":                          "<h3>Title</h3>",
		"**a** `<b>`":                      "<p><strong>a</strong> <code>&lt;b&gt;</code></p>",
		"<script>\nalert(1)\n</script>":    "<p>&lt;script&gt;\nalert(1)\n&lt;/script&gt;</p>",
		"a <img src=x onerror=y> <!-- b":   "<p>a &lt;img src=x onerror=y&gt; &lt;!-- b</p>",
		"[a](javascript:alert(1))":         "<p>a (javascript:alert(1))</p>",
		"[a](JaVa&#115;cript:b)":           "<p>a (JaVascript:b)</p>",
		"[a][r]\n\n[r]: data:text/html,b":  "<p>a (data:text/html,b)</p>",
		"<vbscript:a> a@b.example":         "<p>vbscript:a a@b.example</p>",
		"[a](/sessions/s) [b](//c.test)":   "<p>a (/sessions/s) b (//c.test)</p>",
		`[a](https://b.test/"onclick="c)`:  `<p><a href="https://b.test/&#34;onclick=&#34;c" title="https://b.test/&#34;onclick=&#34;c` + away + "a</a></p>",
		"![a](https://b.test/?secret)":     `<p><a href="https://b.test/?secret" title="https://b.test/?secret` + away + "image: a</a></p>",
		"rm \u202egnp.exe \x1b[31mred":     "<p>rm gnp.exe red</p>",
		"```\"><b\ncode\n```":              "<pre><code class=\"language-&quot;&gt;&lt;b\">code\n</code></pre>",
		strings.Repeat(">", deepestLine+1): "<pre>" + strings.Repeat("&gt;", deepestLine+1) + "</pre>",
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
		{"file", "a.sql", 0},
		{"removed", "--- a comment", 0},
		{"added", "+++ another", 0},
		{"hunk", "@@ -7,2 +9,2 @@ func +1", 0},
		{"same", " kept", 9},
		{"removed", "-old", 0},
		{"added", "+new", 10},
		{"hunk", `\ No newline`, 0},
	}
	got := diffLines("--- a.sql\n+++ a.sql\n@@\n--- a comment\n+++ another\n@@ -7,2 +9,2 @@ func +1\n kept\n-old\n+new\n\\ No newline\n")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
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
