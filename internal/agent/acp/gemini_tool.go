package acp

import (
	"cmp"
	"path"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// These begin the details of a command: "[in DIR] (DESCRIPTION) [background]".
const (
	geminiHere      = "[current working directory "
	geminiElsewhere = "[in "
	geminiDetached  = " [background]"
)

// describe has no arguments to go by, only what Gemini would show to a person.
func (*gemini) describe(c claim) tool.Call {
	if name, _, ok := strings.Cut(string(c.id), "__"); ok {
		c.name = name
	}
	type meta struct {
		MCP struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		}
	}
	if mcp := metaOf[meta](c, "gemini-cli").MCP; mcp.Server != "" {
		c.name = "mcp__" + mcp.Server + "__" + mcp.Tool
	}
	call := c.full()
	if len(c.input) > 0 {
		return call
	}
	switch {
	case call.Kind == drover.ToolExecute:
		return geminiCommand(call, c.title, c.note)
	case c.name == "list_directory":
		call.Paths, call.Partial = geminiFolder(c.title)
	case c.name == "grep_search", c.name == "glob":
		if _, folder, ok := strings.Cut(c.title[strings.LastIndex(c.title, "'")+1:], " within "); ok {
			call.Paths, call.Partial = geminiFolder(folder)
		} else {
			// A quote in the folder's name hides where the pattern ends.
			call.Partial = strings.Contains(c.title, " within ") && !strings.HasSuffix(c.title, "'")
		}
	case c.name == "list_background_processes", c.name == "read_background_output":
		// They count as reads, but of no file.
		call.Partial = false
	case call.Kind == drover.ToolOther && strings.HasPrefix(c.note, "["):
		// If an argument is called command, it is the title, and the others are here.
		input := arguments{}
		input.put("title", c.title)
		input.put("arguments", c.note)
		call.Input = input.String()
	}
	return call
}

// geminiCommand takes the details from the note, or as older versions have
// them, from the end of the title.
func geminiCommand(call tool.Call, title, details string) tool.Call {
	call.Command = title
	if !strings.HasPrefix(details, geminiHere) && !strings.HasPrefix(details, geminiElsewhere) {
		starts := strings.Count(title, " "+geminiHere) + strings.Count(title, " "+geminiElsewhere)
		if starts != 1 {
			call.Partial = call.Partial || starts > 1
			return call
		}
		i := max(strings.Index(title, " "+geminiHere), strings.Index(title, " "+geminiElsewhere))
		call.Command, details = title[:i], title[i+1:]
		call.Partial = call.Partial || strings.Contains(details, "\n")
	}
	details, detached := strings.CutSuffix(details, geminiDetached)
	if detached {
		call.Input = `{"is_background":true}`
	}
	if rest, ok := strings.CutPrefix(details, geminiElsewhere); ok {
		dir, description, described := strings.Cut(rest, "] (")
		if call.Dir = dir; !described {
			call.Dir = strings.TrimSuffix(dir, "]")
		}
		// The model writes both, so either may hold what parts them.
		call.Partial = call.Partial || strings.Contains(description, "] (") || described == strings.HasSuffix(rest, "]")
	}
	return call
}

// geminiFolder reads a searched folder, whose middle Gemini leaves out if it is
// long. Within its own folder, what is left of the start holds all that is searched.
func geminiFolder(shown string) (paths []string, partial bool) {
	start, _, shortened := strings.Cut(shown, "...")
	switch {
	case !shortened:
		return []string{cmp.Or(shown, ".")}, false
	case start == "" || strings.HasPrefix(start, "..") || path.IsAbs(start):
		return []string{shown}, true
	default:
		return []string{path.Dir(start)}, false
	}
}
