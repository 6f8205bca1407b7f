package taskfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
	"github.com/drover-sh/drover/internal/ui/cli/taskfile"
)

var keys = map[string]taskfile.Kind{"name": taskfile.Text, "verify": taskfile.Text, "review": taskfile.Switch, "after": taskfile.List, "max_tool": taskfile.List}

func TestFrontMatterIsSplitFromThePrompt(t *testing.T) {
	for text, want := range map[string]string{
		"---\n---":                        "[]",
		"---\n\n# name: old\n---":         "[]",
		"\n--- \t\nname: 007\n---  \n":    "[{name 007 3}]",
		"---\nafter:\nreview: False\n---": "[{review False 3}]",
		"---\nafter:\n  - a\n  - b\n---":  "[{after a 3} {after b 4}]",
		"---\n{after: a}\n---":            "[{after a 2}]",
		"---\nmax_tool: {Bash: 5}\n---":   "[{max_tool Bash=5 2}]",
		"---\nverify: '! grep x'\n---":    "[{verify ! grep x 2}]",
		"---\nverify: |\n  a\n  ---\n---": "[{verify a\n--- 2}]",
		"---\nverify: a && b # why\n---":  "[{verify a && b 2}]",
	} {
		file, err := taskfile.Parse("f", text+"\n  Do it.\n---\nAll of it. \n ", keys)
		assert.NoError(t, err)
		assert.Equal(t, []any{true, want, "  Do it.\n---\nAll of it."}, []any{file.HasFrontMatter, fmt.Sprint(file.Settings), file.Prompt})
	}
}

func TestProseIsNotFrontMatter(t *testing.T) {
	for _, text := range []string{
		"---", "Do it.\n---\nname: x\n---", "--- a/file\n+++ b/file", "----\nname: x\n----",
		"---\nFix the test.\n---\nThen stop.", "---\n# Title\n\nFix it.\n\nname: is wrong\n---\nMore",
		"---\nNote: be careful.\n\nFix it.\n---\nMore", "---\nReview: the parser first.", "---\nhttps://example.com\n---\nRead it.",
		"---\n- one\n- two\n---\nDo these.",
	} {
		file, err := taskfile.Parse("f", text, keys)
		assert.NoError(t, err)
		assert.Equal(t, taskfile.File{Path: "f", Prompt: text}, file)
	}
}

func TestMistakesAreRefusedAtTheirLine(t *testing.T) {
	for matter, want := range map[string]string{
		"name: x":                      "f:1: the front matter is not closed",
		"name: x\nverfy: y\n---":       `f:3: unknown key "verfy"; did you mean "verify"?`,
		"Title: x\n---":                `f:2: unknown key "Title"`,
		"max-tool: a=1\n---":           `f:2: unknown key "max-tool"; did you mean "max_tool"?`,
		"name: x\nname: y\n---":        "f:3: name is set twice",
		"name:x\n---":                  "f:2: the front matter must be keys with values",
		"name = 'x'\n---":              "f:2: the front matter must be keys with values",
		"name: x\nverify: a: b\n---":   "f:3: the front matter is not valid YAML",
		"name: x\nafter: [a\n---":      "f:3: the front matter is not valid YAML",
		"name: x\n...\nverify: y\n---": "f:4: a second YAML document",
		"review: maybe\n---":           "f:2: review must be true or false",
		"verify: true\n---":            "f:2: verify takes a text",
		"verify:\n---":                 "f:2: verify needs a value",
		"verify: [a, b]\n---":          "f:2: verify takes one value",
		"after:\n  - a\n  - [b]\n---":  "f:4: after takes one value",
		"verify: ! grep TODO x\n---":   "f:2: verify starts with !",
	} {
		_, err := taskfile.Parse("f", "---\n"+matter+"\nDo it.", keys)
		assert.Contains(t, fmt.Sprint(err), want)
	}
	_, err := taskfile.Parse("f", "---\nname: x\n---\n ", keys)
	assert.Contains(t, fmt.Sprint(err), "f:3: there is no prompt")
}

// arrange takes files as "PATH" or "PATH|FRONT MATTER", and returns their names in the order of sending.
func arrange(t *testing.T, sources ...string) string {
	var files []taskfile.File
	for _, source := range sources {
		path, text, has := strings.Cut(source, "|")
		if has {
			text = "---\n" + text + "\n---\n"
		}
		file, err := taskfile.Parse(path, text+"Do it.", keys)
		assert.NoError(t, err)
		files = append(files, file)
	}
	tasks, order, err := taskfile.Arrange(files)
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, i := range order {
		names = append(names, tasks[i].Name)
	}
	return strings.Join(names, ",")
}

func TestABatchIsNamedAndOrdered(t *testing.T) {
	for want, files := range map[string][]string{
		"c,b,a,":                {"a.md|after: [b, c]", "b.md|after: c", "c.md", "plain.md"},
		"x,a":                   {"t/a.md|after: b.md", "t/b.md|name: x"},
		",":                     {"one/task.md", "two/task.md"},
		"01-Add-tags-v2,task":   {"_01. Add tags (v2).md|", "!!.md|"},
		"caf\u00e9,a":           {"a.md|after: caf\u00e9", "cafe\u0301.md"},
		strings.Repeat("n", 64): {strings.Repeat("n", 70) + ".md|"},
		"b.md:2: a.md has the name a too; give one of them another with `name:`":     {"a.md|", "b.md|name: a"},
		"2/t.md:1: 1/t.md has the name t too; give one of them another with `name:`": {"1/t.md", "2/t.md", "a.md|after: t"},
		"c.md:2: this makes a cycle (c after b after c); remove one of its steps":    {"a.md|after: b", "b.md|after: c", "c.md|after: b"},
		"a.md:2: this makes a cycle (a after a); remove one of its steps":            {"a.md|after: a"},
	} {
		assert.Equal(t, want, arrange(t, files...))
	}
	assert.Contains(t, arrange(t, "a.md|name: a b"), `a.md:2: The task name "a b" is not valid`)
}
