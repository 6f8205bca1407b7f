package acp

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// A claim is all that an agent has said of one call. Agents tell it piecemeal.
type claim struct {
	id        sdk.ToolCallId
	name      string
	kind      sdk.ToolKind
	title     string
	input     arguments
	locations []sdk.ToolCallLocation
	changes   []change
	// note is the first text that was shown with the call, before its result.
	note string
	meta sdk.Meta
	// partial is set if the call's arguments never came.
	partial bool
}

// A change is a diff without the lines that stay, beside which two edits of a
// long file would look alike.
type change struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

func (c *claim) learn(update sdk.ToolCallUpdate) {
	c.name = cmp.Or(valueOf(update.Name), c.name)
	c.kind = cmp.Or(valueOf(update.Kind), c.kind)
	c.title = cmp.Or(valueOf(update.Title), c.title)
	c.input = c.input.merged(valueOf(update.RawInput))
	if locations := valueOf(update.Locations); len(locations) > 0 {
		c.locations = locations
	}
	if meta := valueOf(update.Meta); len(meta) > 0 {
		c.meta = meta
	}
	var changes []change
	status := valueOf(update.Status)
	for _, item := range valueOf(update.Content) {
		if diff := item.Diff; diff != nil {
			changes = append(changes, changeOf(diff))
		} else if item.Content != nil && status != sdk.ToolCallStatusCompleted && status != sdk.ToolCallStatusFailed {
			c.note = cmp.Or(c.note, textOf(item.Content.Content))
		}
	}
	if changes != nil {
		c.changes = changes
	}
}

func changeOf(diff *sdk.ToolCallContentDiff) change {
	var before []string
	if diff.OldText != nil {
		before = slices.Collect(strings.Lines(*diff.OldText))
	}
	after, line := slices.Collect(strings.Lines(diff.NewText)), 1
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after, line = before[1:], after[1:], line+1
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return change{Path: diff.Path, Line: line, Old: strings.Join(before, ""), New: strings.Join(after, "")}
}

func (c claim) patch(call tool.Call) string {
	var patch strings.Builder
	for _, change := range c.changes {
		patch.WriteString(agent.Patch(change.Path, change.Old, change.New))
	}
	// OpenCode gives no diff of a file that it writes whole.
	if patch.Len() == 0 && call.Kind == drover.ToolEdit && len(call.Paths) > 0 {
		return agent.Patch(call.Paths[0], "", c.input.first("content"))
	}
	return patch.String()
}

// full is for an agent that is known to name the files that a call touches.
func (c claim) full() tool.Call {
	call := c.read()
	call.Partial = call.Partial || touchesFiles(call.Kind) && len(call.Paths) == 0
	return call
}

// fullByTitle is for any other, since ACP requires no more of a call than a title.
func (c claim) fullByTitle() tool.Call {
	call := c.read()
	if touchesFiles(call.Kind) && len(call.Paths) == 0 {
		for word := range strings.FieldsSeq(c.title) {
			if word = strings.Trim(word, "`'\"(),:;"); strings.ContainsAny(word, "/.") {
				call.Paths = append(call.Paths, word)
			}
		}
	}
	return call
}

// read goes by the protocol and by the usual names of arguments.
func (c claim) read() tool.Call {
	call := tool.Call{Name: c.name, Kind: kindOf(c.kind)}
	rest := arguments{}
	maps.Copy(rest, c.input)
	command, whole := rest.takeCommand()
	if command != "" || call.Kind == drover.ToolExecute {
		dir, certain := rest.takeDir()
		call.Command, call.Dir = cmp.Or(command, withoutBackticks(c.title)), dir
		whole = whole && certain && call.Command != ""
		// Elsewhere these may be the very thing that a call sends.
		rest.drop("description", "explanation", "justification")
	} else {
		whole = true
		if len(rest) == 0 && c.title != "" {
			rest.put("title", c.title)
		}
	}
	// The places of a plain command are only where it runs.
	if call.Kind != drover.ToolExecute {
		call.Paths = c.paths()
	}
	if command != "" {
		call.Kind = drover.ToolExecute
	}
	c.addDetails(rest)
	call.Input = rest.String()
	call.Partial = c.partial || !whole ||
		slices.ContainsFunc(append([]string{call.Command, call.Dir, c.input.patch()}, call.Paths...), jsonl.Shrunk)
	return call
}

// addDetails adds what tells two calls apart beyond their arguments.
func (c claim) addDetails(input arguments) {
	if c.changes != nil {
		input.put("_diffs", c.changes)
	}
	if len(c.input) == 0 && len(c.locations) > 0 && c.locations[0].Line != nil {
		input.put("line", c.locations[0].Line)
	}
}

func (c claim) paths() []string {
	var all, paths []string
	for _, location := range c.locations {
		all = append(all, location.Path)
	}
	for _, change := range c.changes {
		all = append(all, change.Path)
	}
	seen := map[string]bool{"": true}
	for _, path := range append(all, c.input.paths()...) {
		if !seen[path] {
			seen[path], paths = true, append(paths, path)
		}
	}
	return paths
}

func kindOf(kind sdk.ToolKind) drover.ToolKind {
	switch known := drover.ToolKind(kind); {
	case touchesFiles(known), known == drover.ToolExecute, known == drover.ToolSearch, known == drover.ToolFetch:
		return known
	default:
		return drover.ToolOther
	}
}

func touchesFiles(kind drover.ToolKind) bool {
	return kind == drover.ToolRead || kind == drover.ToolEdit || kind == drover.ToolDelete || kind == drover.ToolMove
}

// withoutBackticks unwraps a title that is one span of Markdown code.
func withoutBackticks(title string) string {
	inner := strings.Trim(title, "`")
	fence := title[:len(title)-len(strings.TrimLeft(title, "`"))]
	if title != fence+inner+fence || strings.Contains(inner, fence) {
		return title
	}
	return strings.TrimSpace(inner)
}

// metaOf decodes one member of a claim's _meta. Whatever does not fit stays zero.
func metaOf[T any](c claim, key string) (value T) {
	_ = json.Unmarshal(c.meta[key], &value)
	return value
}
