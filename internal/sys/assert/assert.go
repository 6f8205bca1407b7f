// Package assert holds the checks that tests share. Each ends its test when it fails.
package assert

import (
	"strings"

	"github.com/google/go-cmp/cmp"
)

// T is a test, a benchmark, a property's run, or a rig that embeds one.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// NoError checks that there is no error.
func NoError(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Must returns a call's value, and panics at its error. It cannot be given the
// test, since Go passes on two results only if they are the only arguments.
func Must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// Equal checks that two values are deeply equal.
func Equal[V any](t T, want, got V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// Contains checks that a text has every one of the parts.
func Contains(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// Lacks checks that a text has none of the parts.
func Lacks(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("%q is in:\n%q", part, text[max(at-200, 0):min(at+200, len(text))])
		}
	}
}
