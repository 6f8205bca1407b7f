package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sh/drover/internal/sys/text"
)

// An entry is a key of the file with its value, however the file spells it:
// under a header, dotted or in an inline table.
type entry struct {
	path []string
	// value is as go-toml decodes it into an any.
	value any
	*position
}

func (e entry) key() string { return e.path[len(e.path)-1] }

// String returns the dotted path, and never the value.
func (e entry) String() string { return dotted(e.path) }

func (e entry) isTable() bool {
	_, ok := e.value.(map[string]any)
	return ok
}

func (e entry) child(key string) (entry, bool) {
	values, _ := e.value.(map[string]any)
	value, ok := values[key]
	return entry{slices.Concat(e.path, []string{key}), value, e.inner[key]}, ok
}

// under returns the table at a key, which is empty if the file has none.
func (e entry) under(key string) entry {
	if child, set := e.child(key); set {
		return child
	}
	return entry{position: &position{}}
}

// children are in the order of the file, so its first mistake is reported first.
func (e entry) children() []entry {
	var children []entry
	for key := range e.inner {
		child, _ := e.child(key)
		children = append(children, child)
	}
	slices.SortFunc(children, func(a, b entry) int { return cmp.Compare(a.offset, b.offset) })
	return children
}

// list returns the items of a list, or else the entry itself as the only one.
func (e entry) list() []entry {
	values, ok := e.value.([]any)
	if !ok {
		return []entry{e}
	}
	items := make([]entry, len(values))
	for i, value := range values {
		items[i] = entry{e.path, value, e.items[i]}
	}
	return items
}

// table returns the children of an entry that has to be a table.
func (e entry) table() ([]entry, error) {
	if !e.isTable() {
		return nil, e.mustBe(fmt.Sprintf("a table, written [%s]", e), false)
	}
	return e.children(), nil
}

func (e entry) errorf(format string, args ...any) error {
	return &mistake{e.line(), fmt.Sprintf(format, args...)}
}

// blame makes err a mistake at one of the table's keys. A key that the file does
// not set has no mistake.
func (e entry) blame(key string, err error) error {
	if child, set := e.child(key); set && err != nil {
		return child.errorf("%s: %v", child, err)
	}
	return nil
}

// mustBe refuses the value. It shows the value only if that has the right
// type, as anything else may be a misplaced secret.
func (e entry) mustBe(want string, rightType bool) error {
	got := typeName(e.value)
	if s, ok := e.value.(string); ok && rightType {
		got = quote(s)
	} else if rightType {
		got = fmt.Sprint(e.value)
	}
	return e.errorf("%s must be %s, not %s", e, want, got)
}

func typeName(value any) string {
	switch value.(type) {
	case string:
		return "a string"
	case int64:
		return "a number"
	case float64:
		return "a decimal number"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a table"
	default:
		return "a date or time"
	}
}

// dotted writes a path as TOML does.
func dotted(path []string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	keys := slices.Clone(path)
	for i, key := range keys {
		if !isWord(key) || strings.Trim(key, bare) != "" {
			keys[i] = quote(key)
		}
	}
	return strings.Join(keys, ".")
}

// quote shows a user's text, short and with invisible characters spelled out.
func quote(s string) string {
	const limit = 100
	if quoted := strconv.Quote(s); len(quoted) <= limit {
		return quoted
	}
	return strconv.Quote(text.Line(s, limit))
}
