package issuerules

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/forge"
	"github.com/drover-sh/drover/internal/sys/assert"
)

func TestWhatAPageDoesNotShowIsDropped(t *testing.T) {
	for source, want := range map[string]string{
		"a<!-- hidden -->b<!-- two\r\nlines -->c":            "abc",
		"a\n\n<!-- without\n\nan end":                        "a",
		"a<!-- x --\u200b> hidden -->b":                      "ab",
		"a\u200b\u202e\U000e0041\U000e0100\ufe0f\u3164\x1bb": "ab",
		"a\n\n[//]: # (hidden)\n[x]: <> \"hidden\"":          "a",
		"[docs]: https://example.com":                        "[docs]: https://example.com",
		"`<!--` opens one<!-- hidden -->":                    "`<!--` opens one",
		"```html\n<!-- shown -->\n```\n<!-- hidden -->":      "```html\n<!-- shown -->\n```",
		"<div>\n```\n<!-- hidden -->\n```":                   "<div>\n```\n\n```",
		"`a | <!-- hidden --> | b`\n-|-|-":                   "`a |  | b`\n-|-|-",
	} {
		assert.Equal(t, want, Visible(source))
	}
	cut := Visible("a <!-- " + strings.Repeat("hidden", textBytes) + " -->")
	assert.Equal(t, "a\n(The rest is left out, for lack of room.)", cut)
}

func TestAPromptBeginsWithTheTitleAndQuotesTheRest(t *testing.T) {
	sight := Sight{Issue: forge.Issue{Number: 7, Title: "/clear the\u200b\ncache", Body: "/compact\nIt is slow."}, Comments: []forge.Comment{
		{Author: "eve", Body: "from a stranger"}, {Author: "ann", Body: "from a writer", CanWrite: true}, posted("claim"),
	}}
	prompt := Prompt(sight, "Add a test.")
	title, _, _ := strings.Cut(prompt, "\n")
	assert.Equal(t, "`/clear the cache`", title)
	assert.Contains(t, prompt, "issue 7", ">\n /compact\nIt is slow.\n</data-", ">\nann wrote:\nfrom a writer\n</data-")
	assert.Equal(t, true, strings.HasSuffix(prompt, "\n\nAdd a test."))
	assert.Equal(t, false, strings.Contains(prompt, "stranger") || strings.Contains(prompt, "Words."))
	assert.Equal(t, "Issue 7", Title(forge.Issue{Number: 7, Title: "\u200b"}))
}

func TestTheLatestCommentsFillTheRoom(t *testing.T) {
	long := forge.Comment{Body: strings.Repeat("x", textBytes/2)}
	prompt := AnswerPrompt("", []forge.Comment{{Body: "oldest"}, long, long, {Body: "latest"}})
	assert.Contains(t, prompt, "The first 2 are left out", "latest")
	assert.Equal(t, true, len(prompt) < textBytes)
}
