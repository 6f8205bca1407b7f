package scripted

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
)

type verb string

const (
	verbSay     verb = "say"
	verbThink   verb = "think"
	verbTool    verb = "tool"
	verbUnasked verb = "unasked"
	verbLoop    verb = "loop"
	verbRun     verb = "run"
	verbAnswer  verb = "answer"
	verbCall    verb = "call"
	verbUsage   verb = "usage"
	verbPause   verb = "pause"
	verbAwait   verb = "await"
	verbHang    verb = "hang"
	verbFreeze  verb = "freeze"
	verbFail    verb = "fail"
	verbLimit   verb = "limit"
	verbStop    verb = "stop"
	verbExit    verb = "exit"
	verbGarbage verb = "garbage"
	verbFlood   verb = "flood"
	verbBig     verb = "big"
)

const maxBytes = 1 << 30

// A step is one line of a script. Its verb says which other fields are set.
type step struct {
	Verb   verb         `json:"verb"`
	Text   string       `json:"text,omitempty"`
	Kind   sdk.ToolKind `json:"kind,omitempty"`
	Result string       `json:"result,omitempty"`
	// Round is what a loop repeats.
	Round    []step        `json:"round,omitempty"`
	Number   int           `json:"number,omitempty"`
	Dollars  float64       `json:"dollars,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
}

func parseStep(line string) (step, error) {
	name, args := cutWord(line)
	first, rest := cutWord(args)
	s := step{Verb: verb(name)}
	var (
		form string
		ok   bool
	)
	switch s.Verb {
	case verbSay:
		form, s.Text, ok = "say TEXT", args, args != ""
	case verbThink:
		s.Text, ok = args, true
	case verbTool, verbUnasked:
		s.Text, s.Result, _ = strings.Cut(rest, " => ")
		form, s.Kind, ok = name+" KIND TITLE [=> RESULT]", sdk.ToolKind(first), rest != ""
	case verbLoop:
		form = "loop STEPS"
		s.Number, ok = parseNumber(args, 1, math.MaxInt32)
	case verbRun, verbAnswer:
		form, s.Text, ok = name+" SHELL", args, args != ""
	case verbCall:
		form, s.Text, ok = "call TOOL JSON", args, json.Valid([]byte(rest))
	case verbAwait:
		form, s.Text, ok = "await FILE", args, args != ""
	case verbStop:
		form, s.Text, ok = "stop refusal|max_tokens|max_turn_requests|cancelled|end_turn", args, isStopReason(args)
	case verbHang, verbFreeze, verbGarbage:
		form, ok = name, args == ""
	case verbFail:
		form, s.Text = "fail CODE TEXT", rest
		s.Number, ok = parseNumber(first, math.MinInt32, math.MaxInt32)
	case verbExit:
		form = "exit CODE"
		s.Number, ok = parseNumber(args, 0, 255)
	case verbFlood, verbBig:
		form = name + " BYTES"
		s.Number, ok = parseNumber(args, 0, maxBytes)
	case verbUsage:
		dollars, err := strconv.ParseFloat(rest, 64)
		form, s.Dollars = "usage TOKENS COST", dollars
		s.Number, ok = parseNumber(first, 0, math.MaxInt32)
		ok = ok && err == nil && dollars >= 0 && dollars <= math.MaxInt32
	case verbPause, verbLimit:
		duration, err := time.ParseDuration(args)
		form, s.Duration, ok = name+" DURATION", duration, err == nil && duration >= 0
	default:
		return step{}, fmt.Errorf("%q is not a step; use one such as say, run, fail or hang", name)
	}
	if !ok {
		return step{}, fmt.Errorf("cannot read the step %q; write it as %q", strings.TrimSpace(line), form)
	}
	return s, nil
}

// appendStep adds the step on a line to a script.
func appendStep(script []step, line string) ([]step, error) {
	s, err := parseStep(line)
	if err != nil {
		return nil, err
	}
	if s.Verb == verbLoop {
		s.Round = slices.Clone(script[max(0, len(script)-s.Number):])
		if len(s.Round) < s.Number || slices.ContainsFunc(s.Round, isLoop) {
			return nil, fmt.Errorf("%q goes back past the start or another loop; give it fewer steps", strings.TrimSpace(line))
		}
	}
	return append(script, s), nil
}

func isLoop(s step) bool { return s.Verb == verbLoop }

func cutWord(s string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimSpace(s), " ")
	return word, strings.TrimSpace(rest)
}

func parseNumber(s string, least, most int) (int, bool) {
	n, err := strconv.Atoi(s)
	return n, err == nil && least <= n && n <= most
}

func isStopReason(s string) bool {
	switch sdk.StopReason(s) {
	case sdk.StopReasonEndTurn, sdk.StopReasonRefusal, sdk.StopReasonCancelled,
		sdk.StopReasonMaxTokens, sdk.StopReasonMaxTurnRequests:
		return true
	default:
		return false
	}
}

// stepsSpent is how many of the steps count as done once the first has begun.
func stepsSpent(steps []step) int {
	for i, s := range steps {
		switch s.Verb {
		case verbSay, verbThink, verbUsage, verbGarbage, verbFlood, verbBig:
		case verbPause, verbAwait, verbHang, verbFreeze:
			return i + 1
		default:
			return 1
		}
	}
	return min(1, len(steps))
}
