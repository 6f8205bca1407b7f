package scripted

import (
	"errors"
	"fmt"
	"math"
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
	verbRun     verb = "run"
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
	Verb     verb          `json:"verb"`
	Text     string        `json:"text,omitempty"`
	Kind     sdk.ToolKind  `json:"kind,omitempty"`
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
	case verbTool:
		form, s.Kind, s.Text, ok = "tool KIND TITLE", sdk.ToolKind(first), rest, rest != ""
	case verbRun:
		form, s.Text, ok = "run SHELL", args, args != ""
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

// A playbook is a script file.
type playbook []chapter

type chapter struct {
	heading string
	steps   []step
}

func parsePlaybook(source string) (playbook, error) {
	var book playbook
	for i, line := range strings.Split(source, "\n") {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if strings.HasPrefix(line, "#") {
			book = append(book, chapter{heading: strings.TrimSpace(strings.TrimLeft(line, "#"))})
			continue
		}
		s, err := parseStep(line)
		if err == nil && len(book) == 0 {
			err = errors.New(`a step comes before any heading; put "# TEXT" above it`)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		last := &book[len(book)-1]
		last.steps = append(last.steps, s)
	}
	return book, nil
}

// scriptFor returns the prompt's own script, or nil if it has none.
func (book playbook) scriptFor(prompt string) ([]step, error) {
	var steps []step
	for line := range strings.Lines(prompt) {
		if line, ok := strings.CutPrefix(line, "!"); ok {
			s, err := parseStep(line)
			if err != nil {
				return nil, err
			}
			steps = append(steps, s)
		}
	}
	if steps != nil {
		return steps, nil
	}
	for _, c := range book {
		if strings.Contains(prompt, c.heading) {
			return c.steps, nil
		}
	}
	return nil, nil
}
