package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/drover-sh/drover/internal/sys/text"
)

// A value is the setting for a key that is not a section.
type value func(entry) error

func (v value) read(e entry) error { return v(e) }

func integer[T int | int64](into *T, least, most int64) value {
	return func(e entry) error {
		n, ok := e.value.(int64)
		if !ok || n < least || n > most {
			return e.mustBe(fmt.Sprintf("a whole number from %d to %d", least, most), ok)
		}
		*into = T(n)
		return nil
	}
}

func boolean(into *bool) value {
	return func(e entry) error {
		b, ok := e.value.(bool)
		if !ok {
			return e.mustBe("true or false", false)
		}
		*into = b
		return nil
	}
}

func duration(into *time.Duration, least, most time.Duration) value {
	return func(e entry) error {
		s, ok := e.value.(string)
		d, err := time.ParseDuration(s)
		if err != nil || d < least || d > most {
			return e.mustBe(fmt.Sprintf(`a duration from %q to %q in ms, s, m or h, such as "1m30s"`, formatDuration(least), formatDuration(most)), ok)
		}
		*into = d
		return nil
	}
}

// formatDuration drops the zeros at the end of "24h0m0s".
func formatDuration(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

const wordRule = "1 to 100 characters on one line, with no space at either end"

func isWord(s string) bool { return s != "" && s == text.Line(s, 100) }

// word reads a name.
func word(into *string) value {
	return func(e entry) error {
		s, ok := e.value.(string)
		if !isWord(s) {
			return e.mustBe("a string of "+wordRule, ok)
		}
		*into = s
		return nil
	}
}

func oneOf[T ~string](into *T, choices ...T) value {
	return func(e entry) error {
		s, ok := e.value.(string)
		if !slices.Contains(choices, T(s)) {
			quoted := make([]string, len(choices))
			for i, choice := range choices {
				quoted[i] = quote(string(choice))
			}
			return e.mustBe("one of "+strings.Join(quoted, ", "), ok)
		}
		*into = T(s)
		return nil
	}
}

// command reads a program and its arguments. No shell sees them, so it expands
// a leading "~/" in the program itself.
func command(into *[]string) value {
	const want = `a list of strings that starts with the program, such as ["my-agent", "--acp"]`
	return func(e entry) error {
		items, ok := e.value.([]any)
		if !ok {
			return e.mustBe(want, false)
		}
		args := make([]string, len(items))
		for i, item := range items {
			if args[i], ok = item.(string); !ok {
				return e.errorf("%s must be %s, but item %d is %s", e, want, i+1, typeName(item))
			}
			if strings.ContainsRune(args[i], 0) {
				return e.errorf("%s cannot hold a NUL character; remove it from item %d", e, i+1)
			}
		}
		if len(args) == 0 || strings.TrimSpace(args[0]) == "" {
			return e.errorf("%s must be %s", e, want)
		}
		*into = args
		return expandHome(e, &args[0])
	}
}

func expandHome(e entry, path *string) error {
	if rest, ok := strings.CutPrefix(*path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return e.errorf("%s starts with ~/ but %v; write the full path", e, err)
		}
		*path = filepath.Join(home, rest)
	}
	return nil
}

// absolutePath never shows what it refuses, which may be a key in the wrong place.
func absolutePath(into *string) value {
	return func(e entry) error {
		s, _ := e.value.(string)
		if !filepath.IsAbs(s) && !strings.HasPrefix(s, "~/") || strings.ContainsRune(s, 0) {
			return e.mustBe(`a path that starts with "/" or "~/"`, false)
		}
		*into = s
		return expandHome(e, into)
	}
}

// variableName never shows what it refuses either.
func variableName(into *string) value {
	return func(e entry) error {
		s, _ := e.value.(string)
		if s == "" || strings.TrimLeft(s, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
			return e.mustBe(`the name of a variable in capitals, such as "WORK_API_KEY"`, false)
		}
		*into = s
		return nil
	}
}

// environment reads variables. Its errors show no value, nor a name that may
// hold one.
func environment(into *map[string]string) value {
	return func(e entry) error {
		if !e.isTable() {
			return e.mustBe(`a table, such as { NAME = "value" }`, false)
		}
		env := map[string]string{}
		for _, variable := range e.children() {
			s, ok := variable.value.(string)
			switch name := variable.key(); {
			case name == "" || strings.ContainsAny(name, "=\x00"):
				return variable.errorf(`a name in %s is empty or holds "=" or NUL; write NAME = "value"`, e)
			case !ok:
				return variable.mustBe("a string in quotes", false)
			case strings.ContainsRune(s, 0):
				return variable.errorf("%s cannot hold a NUL character; remove it", variable)
			}
			env[variable.key()] = s
		}
		*into = env
		return nil
	}
}
