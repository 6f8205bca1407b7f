package loop

import (
	"path"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/tool"
)

// A Step is the fingerprint of a tool call, of a call with its result, or of a block of text.
type Step struct {
	kind stepKind
	// needs is how many bytes of output it takes to tell this call from another that looks like it.
	needs int
	entry entry
	gist  gist
}

type stepKind uint8

const (
	// A fresh step is never part of a loop: it waits, or too little is known of it.
	fresh stepKind = iota
	known
	// A vague call is known by its output alone, so it is never refused.
	vague
	spoken
)

// An entry is what History keeps of a call.
type entry struct {
	Call mark `json:"c"`
	// Whole covers the call and its result.
	Whole mark `json:"w"`
}

// telling is a length of output above that of stock answers such as "No matches found".
const telling = 200

// Called returns the step of a call that has no result yet.
func Called(call tool.Call) Step {
	if waits(call) {
		return Step{}
	}
	h := blank.field(call.Name).field(string(call.Kind)).field(call.Input).field(path.Clean(call.Dir))
	h = h.with(hashCommand(call.Command))
	for _, name := range call.Paths {
		if !path.IsAbs(name) {
			name = path.Join(call.Dir, name)
		}
		h = h.field(name)
	}
	step := Step{entry: entry{Call: h.mark()}}
	step.kind, step.needs = clarity(call)
	return step
}

// clarity says how far two calls that look the same can be trusted to be so.
func clarity(call tool.Call) (kind stepKind, needs int) {
	hasInput := call.Input != "" && call.Input != "{}" && call.Input != "null"
	hasPaths := len(call.Paths) > 0
	switch {
	case call.Command == "" && call.Kind == drover.ToolExecute,
		call.Command == "" && call.Kind == drover.ToolEdit && (!hasInput || call.Partial):
		// Unseen changes often get the same answer, however long.
		return fresh, 0
	case call.Partial:
		return vague, telling
	case call.Command != "", hasInput, hasPaths && (call.Kind == drover.ToolDelete || call.Kind == drover.ToolMove):
		return known, 0
	case hasPaths && call.Kind == drover.ToolRead:
		// An agent that shows no output may be hiding an offset too.
		return known, 1
	default:
		return vague, telling
	}
}

// Returned returns the step of the call with its result. It reads the output once.
func (s Step) Returned(output string, failed bool) Step {
	if s.kind == fresh || len(strings.TrimSpace(output)) < s.needs {
		return Step{}
	}
	h := hashOutput(output).with(hash(s.entry.Call))
	if failed {
		h = h.char(1)
	}
	s.entry.Whole = h.mark()
	return s
}
