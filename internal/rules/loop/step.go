package loop

import (
	"path"
	"strings"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/policy/tool"
)

// A Step is the fingerprint of a tool call, of a call with its result, or of a block of text.
type Step struct {
	kind stepKind
	// needs is how many bytes of output it takes to tell this call from another that looks like it.
	needs       int
	entry       entry
	observation observation
	// edits is set if the call puts the agent's own text into a file.
	edits bool
	waits bool
	// pause is the patience that a wait spends.
	pause int
	// echo is the arguments whose numbers a short result may merely repeat.
	echo string
	// mute is set if a success tells nothing but what the agent put in.
	mute bool
	// runs is set for a command, whose output may tell of a failure that its status hides.
	runs  bool
	fails bool
	gist  gist
}

type stepKind uint8

const (
	// A fresh step is never part of a loop, since too little is known of it.
	fresh stepKind = iota
	known
	// A vague call is known by its output alone, so it is never refused.
	vague
	// An unseen call waits, or hides the edit that it makes. Two that look the same need not do the same.
	unseen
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
	place := blank.field(call.Name).field(string(call.Kind)).field(path.Clean(call.Dir))
	whole := blank.field(call.Name).field(string(call.Kind)).field(call.Input).field(path.Clean(call.Dir))
	whole = whole.with(hashCommand(call.Command))
	for _, name := range call.Paths {
		if !path.IsAbs(name) {
			name = path.Join(call.Dir, name)
		}
		place, whole = place.field(name), whole.field(name)
	}
	step := Step{entry: entry{Call: whole.mark()}}
	step.kind, step.needs = clarity(call)

	subject := blank.text(call.Input)
	switch {
	case call.Command != "":
		subject, step.edits = commandSubject(call.Command)
		step.runs = true
	case call.Kind == drover.ToolEdit && len(call.Paths) > 0:
		subject, step.edits, step.mute = blank, true, true
	case call.Kind == drover.ToolRead, call.Kind == drover.ToolSearch:
		subject, step.echo = hashWithout(call.Input, func(string) bool { return true }), call.Input
	}
	step.observation.Subject = place.with(subject).mark()
	if waits(call) {
		step.kind, step.needs, step.waits, step.pause = unseen, 0, true, pauseOf(call.Command)
	}
	return step
}

// clarity says how far two calls that look the same can be trusted to be so.
func clarity(call tool.Call) (kind stepKind, needs int) {
	hasInput := call.Input != "" && call.Input != "{}" && call.Input != "null"
	hasPaths := len(call.Paths) > 0
	switch {
	case call.Command == "" && call.Kind == drover.ToolEdit && !hasInput && hasPaths && !call.Partial:
		return unseen, 0
	case call.Command == "" && call.Kind == drover.ToolExecute,
		call.Command == "" && call.Kind == drover.ToolEdit && (!hasInput || call.Partial):
		// Unknown changes often get the same answer, however long.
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

// Returned returns the step of the call with its result.
func (s Step) Returned(output string, failure bool) Step {
	if s.kind == fresh || len(strings.TrimSpace(output)) < s.needs {
		return Step{}
	}
	result := hashOutput(output)
	whole := result.with(hash(s.entry.Call))
	switch {
	case s.mute && !failure:
		result = blank
	case s.echo != "" && len(output) < telling && !strings.Contains(output, "\t"):
		// As in "The file is shorter than the offset (400)". A numbered line has a tab.
		result = hashWithout(output, func(number string) bool {
			return strings.Contains(s.echo, ":"+number+",") || strings.Contains(s.echo, ":"+number+"}")
		})
	}
	if failure {
		whole, result = whole.char(1), result.char(1)
	}
	s.entry.Whole, s.observation.Shown = whole.mark(), result.with(hash(s.observation.Subject)).mark()
	s.fails = failure || s.runs && tellsOfFailure(output)
	return s
}
