package answer

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A shape tells one kind of answer from whatever else a reply holds.
type shape struct {
	// keys are those at the top of an answer. An object with any of them is meant as one.
	keys []string
	// trace matches what is left of an answer however badly it is written.
	trace *regexp.Regexp
}

var (
	reviewShape       = sync.OnceValue(func() shape { return newShape("severity", "verdict", "findings") })
	dispositionsShape = sync.OnceValue(func() shape { return newShape("disposition", "dispositions") })
)

func newShape(entryKey string, keys ...string) shape {
	key := "(" + entryKey + "|" + strings.Join(keys, "|") + ")"
	return shape{keys, regexp.MustCompile(`(?i)["'“‘]` + key + `\\*["'”’]\s*:|\{\s*["'“‘]?` + key + `\b["'”’]?\s*[:="]`)}
}

// find returns the JSON objects in a reply that are meant as answers. It fails if
// the rest has a trace of another. It never goes back into what it has walked, which
// keeps the work linear and the inside of a broken object from passing for an answer.
func (s shape) find(reply string, mayBeEncoded bool) ([]string, error) {
	var found []string
	var prose strings.Builder
	for reply != "" {
		length, answers, err := s.next(reply, mayBeEncoded)
		if err != nil {
			return nil, err
		}
		if len(answers) == 0 {
			prose.WriteString(reply[:length])
		}
		found, reply = append(found, answers...), reply[length:]
	}
	if s.trace.MatchString(prose.String()) {
		return nil, errors.New("the reply has a piece of an answer that is malformed, or inside other JSON")
	}
	return found, nil
}

// next takes one piece from the start of a reply, and returns any answers in it.
func (s shape) next(reply string, mayBeEncoded bool) (length int, answers []string, err error) {
	switch {
	case opensObject(reply):
		length, keys, err := walk(reply)
		if errors.Is(err, errMalformed) && !s.trace.MatchString(reply[:length]) {
			return length, nil, nil
		}
		if slices.ContainsFunc(s.keys, func(key string) bool { return keys[key] }) {
			answers = []string{reply[:length]}
		}
		return length, answers, err
	case reply[0] == '"' && mayBeEncoded:
		if decoded, length := encodedJSON(reply); s.trace.MatchString(decoded) {
			answers, err := s.find(decoded, false)
			return length, answers, err
		}
	case strings.HasPrefix(reply, `\"`), strings.HasPrefix(reply, `\\`):
		return 2, nil, nil
	}
	return 1, nil, nil
}

// opensObject reports whether text starts as a JSON object with a key does, as far as it goes.
func opensObject(text string) bool {
	rest, opens := strings.CutPrefix(text, "{")
	if !opens {
		return false
	}
	rest = strings.TrimLeft(rest, " \t\r\n")
	return rest == "" || rest[0] == '"'
}

// encodedJSON decodes the string at the start of text, if it is one and has quotes inside.
func encodedJSON(text string) (decoded string, length int) {
	end := 1
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) || json.Unmarshal([]byte(text[:end+1]), &decoded) != nil || !strings.Contains(decoded, `"`) {
		return "", 0
	}
	return decoded, end + 1
}
