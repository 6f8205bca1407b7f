// Package taskfile reads the YAML front matter of prompt files, and puts a batch of them in order.
package taskfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/drover-sh/drover/internal/config"
)

// A Kind is the form that a key's value must have.
type Kind int

const (
	// Text is one string or number.
	Text Kind = iota
	// Switch is true or false.
	Switch
	// List is one text, a list of them, or a mapping that stands for a list of KEY=VALUE.
	List
)

// A File is a prompt, with the front matter that came before it.
type File struct {
	Path, Prompt string
	// HasFrontMatter is set for empty front matter too.
	HasFrontMatter bool
	// Settings are in the order of the file. A list has one for each item.
	Settings []Setting
}

// A Setting is one value of a key, as it would be typed after a flag.
type Setting struct {
	Key, Value string
	Line       int
}

// Errorf returns an error that starts with the file and the line.
func (f File) Errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", f.Path, line, fmt.Errorf(format, args...))
}

// Find returns the settings of one key.
func (f File) Find(key string) []Setting {
	return slices.DeleteFunc(slices.Clone(f.Settings), func(s Setting) bool { return s.Key != key })
}

// LineOf returns the line of a key, or else the file's first.
func (f File) LineOf(key string) int {
	if found := f.Find(key); len(found) > 0 {
		return found[0].Line
	}
	return 1
}

// Parse splits decoded text into its front matter, which may have only the given keys, and its prompt.
func Parse(path, text string, keys map[string]Kind) (File, error) {
	f := File{Path: path, Prompt: text}
	lines := strings.Split(text, "\n")
	start := slices.IndexFunc(lines, isFilled)
	if start < 0 || !isRule(lines[start]) {
		return f, nil
	}
	block := lines[start+1:]
	length := slices.IndexFunc(block, isRule)
	if length >= 0 {
		block = block[:length]
	}
	if !looksLikeKeys(block, length >= 0, keys) {
		return f, nil
	} else if length < 0 {
		return f, f.Errorf(start+1, "the front matter is not closed; end it with a line of ---")
	}
	end := start + 1 + length
	// Blank lines stand in for the opening, so that YAML counts lines as the file does.
	if err := f.read(append(make([]string, start+1), block...), keys); err != nil {
		return f, err
	}
	first := slices.IndexFunc(lines[end+1:], isFilled)
	if first < 0 {
		return f, f.Errorf(end+1, "there is no prompt after the front matter; write what the agent should do below this line")
	}
	f.HasFrontMatter, f.Prompt = true, strings.TrimRightFunc(strings.Join(lines[end+1+first:], "\n"), unicode.IsSpace)
	return f, nil
}

func isFilled(line string) bool { return strings.TrimSpace(line) != "" }

func isRule(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == "---" }

// looksLikeKeys tells front matter from prose under a Markdown rule. It leans to front matter,
// since terms that are taken for prose would be dropped without a word.
func looksLikeKeys(block []string, closed bool, keys map[string]Kind) bool {
	block = slices.DeleteFunc(slices.Clone(block), func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") })
	first := slices.IndexFunc(block, isFilled)
	if first < 0 {
		return closed
	}
	assignment := regexp.MustCompile(`^[\s\pZ{-]*["']?([\w-]+)["']?[\s\pZ]*(:[\s\pZ]|:$|[:=])`)
	for i, line := range block[first:] {
		if !isFilled(line) {
			break
		}
		if parts := assignment.FindStringSubmatch(line); parts != nil {
			word, asYAML := parts[1], parts[2] != "=" && (parts[2] != ":" || strings.HasSuffix(line, parts[1]+":"))
			// Prose may begin with "Note: ", but not with a small letter.
			if _, known := keys[KeyOf(strings.ToLower(word))]; known && (closed || word == strings.ToLower(word)) ||
				i == 0 && asYAML && (word == strings.ToLower(word) || closed && !slices.ContainsFunc(block[first:], isBlank)) {
				return true
			}
		}
	}
	return false
}

func isBlank(line string) bool { return !isFilled(line) }

// KeyOf returns the key that stands for a long flag.
func KeyOf(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

func (f *File) read(lines []string, keys map[string]Kind) error {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n")))
	err := decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&second) // Keys after the end of a document must not go unseen.
	}
	if err == nil {
		return f.Errorf(second.Line, "a second YAML document begins here; end the front matter with a line that has only ---")
	} else if !errors.Is(err, io.EOF) {
		line, cause := len(lines), err.Error()
		if bad, ok := errors.AsType[*yaml.LoadError](err); ok {
			line, cause = min(cmp.Or(bad.Mark.Line, line), line), bad.Message
		}
		return f.Errorf(line, "the front matter is not valid YAML (%s); write one key: value a line, and put a value in quotes if it has punctuation", cause)
	}
	if len(document.Content) == 0 {
		return nil
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return f.Errorf(root.Line, "the front matter must be keys with values; write one key: value a line, with a space after the colon")
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(root.Content, 2) {
		key, line := pair[0].Value, pair[0].Line
		kind, known := keys[key]
		if !known {
			names := slices.Sorted(maps.Keys(keys))
			return f.Errorf(line, "unknown key %.60q%s", key, cmp.Or(config.DidYouMean(key, names), "; the valid keys are "+strings.Join(names, ", ")))
		} else if seen[key] {
			return f.Errorf(line, "%s is set twice; keep only one", key)
		}
		seen[key] = true
		for prefix, item := range items(pair[1], kind) {
			if want := flaw(item, kind, lines); want != "" {
				return f.Errorf(max(line, min(item.Line, len(lines))), "%s %s", key, want)
			}
			f.Settings = append(f.Settings, Setting{key, prefix + strings.TrimSpace(item.Value), item.Line})
		}
	}
	return nil
}

// items yields each value that a node holds, after the text that goes before it.
func items(node *yaml.Node, kind Kind) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		switch {
		case kind == List && node.Kind == yaml.SequenceNode:
			for _, item := range node.Content {
				if !yield("", item) {
					return
				}
			}
		case kind == List && node.Kind == yaml.MappingNode:
			for pair := range slices.Chunk(node.Content, 2) {
				if !yield(pair[0].Value+"=", pair[1]) {
					return
				}
			}
		case kind != List || node.ShortTag() != "!!null":
			yield("", node)
		}
	}
}

// flaw says what is wrong with one value, if anything.
func flaw(node *yaml.Node, kind Kind, lines []string) string {
	switch isBool := node.ShortTag() == "!!bool"; {
	case kind == Switch && !isBool:
		return "must be true or false"
	case startsWithMark(node, lines):
		// YAML would drop the mark, and so turn "! grep TODO" into its opposite.
		return "starts with !, & or *, which YAML does not read as text; put the value in quotes"
	case node.Kind != yaml.ScalarNode:
		return "takes one value here; put it in quotes if it starts with a bracket or has a colon"
	case node.ShortTag() == "!!null" || strings.TrimSpace(node.Value) == "":
		return "needs a value; give one, or remove the line"
	case kind == Text && isBool:
		// As a check, the command true could never fail.
		return "takes a text, and not true or false; put it in quotes if that is the text"
	}
	return ""
}

func startsWithMark(node *yaml.Node, lines []string) bool {
	if node.Line < 1 || node.Line > len(lines) {
		return false
	}
	line := []rune(lines[node.Line-1])
	return node.Column >= 1 && node.Column <= len(line) && strings.ContainsRune("!&*", line[node.Column-1])
}
