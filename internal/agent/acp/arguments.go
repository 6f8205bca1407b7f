package acp

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
)

// arguments are a call's rawInput, to which ACP gives no shape. A struct would
// match names in any case, and so take "Command" for the command that runs.
type arguments map[string]json.RawMessage

// merged lays newer arguments over a, since a permission request may repeat only some.
func (a arguments) merged(raw json.RawMessage) arguments {
	var newer arguments
	if len(raw) > 0 && json.Unmarshal(raw, &newer) != nil {
		newer = arguments{"input": raw}
	}
	if a == nil {
		return newer
	}
	maps.Copy(a, newer)
	return a
}

// String is the form of [tool.Call]'s Input.
func (a arguments) String() string {
	raw, _ := json.Marshal(a) // Each member is JSON already.
	return agent.InputJSON(raw)
}

// put is for values that always encode.
func (a arguments) put(name string, value any) { a[name], _ = json.Marshal(value) }

func (a arguments) drop(names ...string) {
	for _, name := range names {
		delete(a, name)
	}
}

// texts returns the strings under the names, be they alone or in a list.
func (a arguments) texts(names ...string) (texts []string) {
	for _, name := range names {
		var list []string
		if json.Unmarshal(a[name], &list) != nil {
			list = make([]string, 1)
			_ = json.Unmarshal(a[name], &list[0]) // Any other value leaves it empty.
		}
		texts = append(texts, list...)
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func (a arguments) first(names ...string) string {
	if texts := a.texts(names...); len(texts) > 0 {
		return texts[0]
	}
	return ""
}

// takeCommand removes the command, and returns it as shell text. It is not whole
// if a part cannot be read, or if there are two.
func (a arguments) takeCommand() (command string, whole bool) {
	whole = true
	for _, name := range []string{"command", "cmd", "script"} {
		text, ok := shellText(a[name])
		whole = whole && ok && (command == "" || text == "" || text == command)
		if command == "" && text != "" {
			command = text
			delete(a, name)
		}
	}
	if command == "" {
		return "", whole
	}
	args, ok := shellText(a["args"])
	if args != "" {
		command += " " + args
		delete(a, "args")
	}
	return command, whole && ok
}

// shellText takes a string as it is, and quotes a list of words.
func shellText(raw json.RawMessage) (text string, whole bool) {
	if raw == nil || json.Unmarshal(raw, &text) == nil {
		return text, !jsonl.Shrunk(text)
	}
	var words []string
	whole = json.Unmarshal(raw, &words) == nil
	for i, word := range words {
		quoted, err := syntax.Quote(word, syntax.LangBash)
		words[i], whole = quoted, whole && err == nil && !jsonl.Shrunk(word)
	}
	return strings.Join(words, " "), whole
}

// takeDir removes the folder in which a command runs. It is not certain if there are two.
func (a arguments) takeDir() (dir string, certain bool) {
	names := []string{"workdir", "cwd", "dir_path", "directory", "working_dir", "working_directory", "workingDirectory"}
	dir, certain = a.first(names...), len(slices.Compact(a.texts(names...))) <= 1
	if certain {
		a.drop(names...)
	}
	return dir, certain
}

func (a arguments) patch() string { return strings.Join(a.texts("patchText", "patch"), "\n") }

func (a arguments) paths() []string {
	paths := a.texts(
		"path", "paths", "file", "files", "filePath", "filepath", "file_path", "file_paths", "absolute_path", "abs_path",
		"notebook_path", "target_file", "dir_path", "directory", "source", "destination", "old_path", "new_path", "oldPath", "newPath",
	)
	for line := range strings.Lines(a.patch()) {
		for _, header := range []string{"*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"} {
			if path, ok := strings.CutPrefix(line, header); ok {
				paths = append(paths, strings.TrimSpace(path))
			}
		}
	}
	return paths
}
