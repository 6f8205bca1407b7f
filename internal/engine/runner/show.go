package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/agent/jsonl"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// showCall writes all of a call for a person to read. It goes by no list of tools, so that no argument can be left
// out. whole is false if some of the call was too long to be read from the agent.
func showCall(call tool.Call) (shown string, whole bool) {
	w := callWriter{edits: call.Kind == drover.ToolEdit}
	for _, line := range append([]string{call.Command}, call.Paths...) {
		if line != "" {
			w.text("", line)
		}
	}
	if json.Valid([]byte(call.Input)) {
		w.value("", json.RawMessage(call.Input))
	} else if call.Input != "" {
		w.text("", call.Input)
	}
	if call.Command != "" && call.Dir != "" {
		w.text("", "# in "+call.Dir)
	}
	return strings.TrimSuffix(w.String(), "\n"), !w.shrunk
}

type callWriter struct {
	strings.Builder
	edits, shrunk bool
}

func (w *callWriter) value(name string, raw json.RawMessage) {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	var text *string
	switch {
	case json.Unmarshal(raw, &fields) == nil && (len(fields) > 0 || name == ""):
		// What an edit removes comes before what it adds.
		keys := slices.Sorted(maps.Keys(fields))
		slices.SortStableFunc(keys, func(a, b string) int {
			return strings.Index(" -+", w.sign(a, "")) - strings.Index(" -+", w.sign(b, ""))
		})
		for _, key := range keys {
			w.value(strings.TrimPrefix(name+"."+strings.Trim(strconv.Quote(key), `"`), "."), fields[key])
		}
	case json.Unmarshal(raw, &items) == nil && len(items) > 0:
		for i, item := range items {
			w.value(fmt.Sprintf("%s[%d]", name, i), item)
		}
	case json.Unmarshal(raw, &text) != nil || text == nil:
		fmt.Fprintf(w, "%s: %s\n", name, raw)
	case strings.Contains(*text, "\n") || strings.Trim(w.sign(name, *text), " ") != "":
		fmt.Fprintf(w, "%s, %d bytes:\n", name, len(*text))
		w.text(w.sign(name, *text), *text)
	default:
		w.text(name+": ", *text)
	}
}

// sign begins each line of an argument. A patch has signs of its own.
func (w *callWriter) sign(name, text string) string {
	switch name = strings.ToLower(name[strings.LastIndex(name, ".")+1:]); {
	case (strings.HasPrefix(name, "patch") || name == "diff") && (strings.HasPrefix(text, "*** ") || strings.Contains("\n"+text, "\n@@")):
		return ""
	case w.edits && strings.HasPrefix(name, "old"):
		return "-"
	case w.edits && (strings.HasPrefix(name, "new") || name == "content"):
		return "+"
	}
	return " "
}

func (w *callWriter) text(lead, text string) {
	w.shrunk = w.shrunk || jsonl.Shrunk(text)
	if text == "" && len(lead) > 1 {
		w.WriteString(lead + "\n")
	}
	for line := range strings.Lines(text) {
		w.WriteString(lead + strings.TrimSuffix(line, "\n") + "\n")
	}
}
