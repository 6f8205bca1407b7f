package assert_test

import (
	"errors"
	"testing"

	"github.com/drover-sh/drover/internal/sys/assert"
)

type recorder struct{ failed bool }

func (*recorder) Helper()                 {}
func (r *recorder) Fatalf(string, ...any) { r.failed = true }

func TestEachCheckCanPassAndFail(t *testing.T) {
	for name, check := range map[string]func(t assert.T, text string){
		"Equal":    func(t assert.T, text string) { assert.Equal(t, []string{"a b"}, []string{text}) },
		"Contains": func(t assert.T, text string) { assert.Contains(t, text, "a", "b") },
		"Lacks":    func(t assert.T, text string) { assert.Lacks(t, text, "d", "c") },
		"NoError":  func(t assert.T, text string) { assert.NoError(t, map[string]error{"a c": errors.ErrUnsupported}[text]) },
	} {
		var right, wrong recorder
		check(&right, "a b")
		check(&wrong, "a c")
		if right.failed || !wrong.failed {
			t.Errorf("%s fails the right text: %t, and the wrong one: %t", name, right.failed, wrong.failed)
		}
	}
}
