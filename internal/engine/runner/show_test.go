package runner

import (
	"crypto/sha256"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/sys/text"
)

func TestACallIsShownWholeAndWithoutEscapes(t *testing.T) {
	edit := func(input string) tool.Call {
		return tool.Call{Kind: drover.ToolEdit, Paths: []string{"a.go"}, Input: input}
	}
	for want, call := range map[string]tool.Call{
		"make\ntest\n# in /app":                        {Command: "make\ntest", Dir: "/app", Input: "{}"},
		"a.go\ncontent, 8 bytes:\n+\"a\"\n+\n+<b>":     edit(`{"content":"\"a\"\n\n\u003cb>"}`),
		"a.go\npatch, 8 bytes:\n@@\n-a\n+b":            edit(`{"patch":"@@\n-a\n+b"}`),
		"a: \nb: []\nc: null\nd\\ne, 3 bytes:\n 1\n 2": {Input: `{"a":"","b":[],"c":null,"d\ne":"1\n2"}`},
		"a.go\nedits[0].replace_all: true\nedits[0].old_string, 1 bytes:\n-a\nedits[0].new_string, 0 bytes:": edit(
			`{"edits":[{"new_string":"","old_string":"a","replace_all":true}]}`),
	} {
		shown, whole := showCall(call)
		assert.Equal(t, []any{want, true}, []any{shown, whole})
	}
	_, whole := showCall(edit(`{"content":"a` + text.CutMark(2<<20, sha256.Sum256(nil)) + `"}`))
	assert.Equal(t, false, whole)
}
