package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/policy/tool"
	"github.com/drover-sh/drover/internal/sys/pathutil"
)

// A use is a call as a frame names it.
type use struct {
	id, name string
	input    json.RawMessage
	// thread is the subagent that makes the call, if one does.
	thread string
	// dir is empty unless the frame says where the call runs.
	dir string
}

// arguments are a map, since encoding/json would fill a struct's Command from
// a "COMMAND" that the CLI ignores.
type arguments map[string]json.RawMessage

// arguments are nil if the input is not an object.
func (u use) arguments() (args arguments) {
	_ = json.Unmarshal(u.input, &args)
	return args
}

func (a arguments) list(name string) (items []arguments) {
	_ = json.Unmarshal(a[name], &items) // What is not an object stays empty.
	return items
}

// text reports false for an argument that is missing or is not a string.
func (a arguments) text(name string) (string, bool) {
	var value *string
	if json.Unmarshal(a[name], &value) != nil || value == nil {
		return "", false
	}
	return *value, true
}

func (a arguments) summary() string {
	for _, name := range []string{"command", "file_path", "notebook_path", "pattern", "url", "query", "path", "skill", "description"} {
		if value, _ := a.text(name); value != "" {
			return agent.Summary(value)
		}
	}
	return ""
}

// A shape says what the arguments of one of the CLI's own tools mean.
type shape struct {
	kind drover.ToolKind
	// target is the argument with the command, or else with the path.
	target   string
	optional bool
	// cosmetic is an argument that only labels the call.
	cosmetic string
}

func shapeOf(name string, args arguments) shape {
	switch name {
	case "Read":
		return shape{kind: drover.ToolRead, target: "file_path"}
	case "Edit", "MultiEdit", "Write":
		return shape{kind: drover.ToolEdit, target: "file_path"}
	case "NotebookEdit":
		return shape{kind: drover.ToolEdit, target: "notebook_path"}
	case "Glob", "Grep":
		return shape{kind: drover.ToolSearch, target: "path", optional: true}
	case "ToolSearch":
		return shape{kind: drover.ToolSearch}
	case "Bash", "Monitor", "PowerShell":
		if name == "Monitor" && args["command"] == nil && args["ws"] != nil {
			return shape{kind: drover.ToolFetch, cosmetic: "description"}
		}
		return shape{kind: drover.ToolExecute, target: "command", cosmetic: "description"}
	case "WebFetch", "WebSearch":
		return shape{kind: drover.ToolFetch}
	case "Agent", "Task":
		return shape{kind: drover.ToolOther, cosmetic: "description"}
	case "Artifact":
		return shape{kind: drover.ToolOther, target: "file_path", optional: true}
	case "EnterWorktree":
		return shape{kind: drover.ToolOther, target: "path", optional: true}
	case "LSP":
		return shape{kind: drover.ToolOther, target: "filePath", optional: true}
	case "Workflow":
		return shape{kind: drover.ToolOther, target: "scriptPath", optional: true, cosmetic: "description"}
	default:
		return shape{kind: drover.ToolOther}
	}
}

// describe returns a call's short form and its full one. home is what ~ stands for.
func (u use) describe(home string) (drover.ToolCall, tool.Call) {
	args := u.arguments()
	s := shapeOf(u.name, args)
	full := tool.Call{Name: u.name, Kind: s.kind, Partial: args == nil, Thread: u.thread}

	var omit []string
	if s.cosmetic != "" {
		omit = append(omit, s.cosmetic)
	}
	if s.target != "" {
		target, isText := args.text(s.target)
		if isText {
			omit = append(omit, s.target)
		}
		lost := !isText && (!s.optional || args[s.target] != nil)
		full.Partial = full.Partial || lost || jsonl.Shrunk(target)
		switch {
		case s.kind == drover.ToolExecute:
			// Other calls have whole paths, and stay the same when a resume undoes a cd.
			full.Command, full.Dir = target, u.dir
		case isText, s.kind == drover.ToolSearch:
			full.Paths = []string{resolve(target, u.dir, home)}
		}
	}
	if pattern, _ := args.text("pattern"); u.name == "Glob" {
		// A pattern can lead out of the folder that is searched.
		full.Paths[0] = resolve(fixedFolder(pattern), full.Paths[0], home)
		full.Partial = full.Partial || jsonl.Shrunk(pattern)
	}
	full.Input = agent.InputJSON(u.input, omit...)
	return drover.ToolCall{
		ID: u.id, Name: agent.Detail(u.name), Kind: s.kind, Summary: args.summary(), Subagent: u.thread != "",
	}, full
}

// resolve reads a path as the CLI does, which drops each .. before it looks at links.
func resolve(path, dir, home string) string {
	path = strings.TrimSpace(path)
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(cmp.Or(home, "~"), path[1:])
	}
	return filepath.Clean(pathutil.From(dir, path))
}

// fixedFolder is the folder that a glob names before its first wildcard.
func fixedFolder(pattern string) string {
	if i := strings.IndexAny(pattern, "*?[{"); i >= 0 {
		pattern = pattern[:i]
	}
	folder, _ := filepath.Split(pattern)
	return folder
}
