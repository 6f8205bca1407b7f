package answer

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover/internal/sys/text"
)

// A list may come encoded as a string, as models often write a tool's argument.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	var encoded string
	if data[0] == '"' && json.Unmarshal(data, &encoded) == nil && strings.HasPrefix(strings.TrimSpace(encoded), "[") {
		if _, _, err := walk(encoded); err != nil {
			return err
		}
		data = []byte(encoded)
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// A numeral is the text of a value that ought to be a number, without any quotes.
// It is empty for null.
type numeral string

func (n *numeral) UnmarshalJSON(data []byte) error {
	var unquoted string
	if json.Unmarshal(data, &unquoted) != nil {
		unquoted = string(data)
	}
	*n = numeral(strings.TrimSpace(unquoted))
	return nil
}

// index returns n if it is a whole number from 0 and below count.
func (n numeral) index(count int) (int, bool) {
	value, err := strconv.ParseFloat(string(n), 64)
	if err != nil || value != math.Trunc(value) || value < 0 || value >= float64(count) {
		return 0, false
	}
	return int(value), true
}

// firstLine reads a line or a range of them. Anything else is no line, since a
// finding is still worth having without one.
func (n numeral) firstLine() int {
	if end := strings.IndexAny(string(n), "-–:, "); end >= 0 {
		n = n[:end]
	}
	line, _ := n.index(math.MaxInt32)
	return line
}

// oneOf reads a value of an enum, in any letter case.
func oneOf[E ~string](field, given string, values ...E) (E, error) {
	value := E(strings.ToLower(strings.TrimSpace(given)))
	switch {
	case value == "":
		return "", fmt.Errorf("the %s is missing", field)
	case !slices.Contains(values, value):
		return "", fmt.Errorf("the %s %q is not one of %v", field, brief(given), values)
	}
	return value, nil
}

// fold makes equal all keys that encoding/json takes for the same field.
func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }

// brief makes a model's words fit to quote in an error. A word that is cut is
// dropped, since the start of a secret could not be masked.
func brief[S ~string](words S) string {
	return text.MaskCut(strings.NewReplacer(), text.Line(string(words), 40))
}
