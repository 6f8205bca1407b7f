package findings

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

const maxNesting = 64

// An object keeps its values as they were written, so that unknown fields and big
// numbers pass through exactly. It is nil for any other JSON.
type object map[string]json.RawMessage

func parse(input []byte) (object, error) {
	if nesting(input) > maxNesting {
		return nil, fmt.Errorf("the JSON is nested deeper than %d; flatten it", maxNesting)
	}
	var document object
	err := json.Unmarshal(input, &document)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("the JSON is broken at byte %d (%w); give one whole object", syntax.Offset, syntax)
	}
	if document == nil {
		return nil, errors.New("the JSON is not an object; give one with the fields that --help lists")
	}
	return document, nil
}

func nesting(input []byte) int {
	var depth, deepest int
	var quoted bool
	for i := 0; i < len(input); i++ {
		switch c := input[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{', c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}', c == ']':
			depth--
		}
	}
	return deepest
}

// as leaves a zero value wherever the JSON is absent or of another type.
func as[T any](raw json.RawMessage) T {
	var value T
	_ = json.Unmarshal(raw, &value)
	return value
}

// text returns a trimmed string, and nothing for any other value.
func (o object) text(key string) string { return trim(as[string](o[key])) }

func (o object) isTrue(key string) bool { return string(o[key]) == "true" }

// list is nil for anything but a list.
func (o object) list(key string) []json.RawMessage { return as[[]json.RawMessage](o[key]) }

// objects is nil for anything but a list, and has a nil for each element that is no object.
func (o object) objects(key string) []object { return as[[]object](o[key]) }

// whole reads a whole number in any spelling, such as 7.0. One that is too large to
// be a line or an index reads as -1, which is neither.
func (o object) whole(key string) (int, bool) {
	if n, err := strconv.Atoi(string(o[key])); err == nil {
		return n, true
	}
	n, err := strconv.ParseFloat(string(o[key]), 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax), n != math.Trunc(n):
		return 0, false
	case math.Abs(n) >= 1<<53:
		return -1, true
	}
	return int(n), true
}
