package session_test

import (
	"strings"
	"testing"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/session"
)

func TestSameFailure(t *testing.T) {
	long := strings.Repeat("ok  \texample.com/a\t0.1s\n", 400)
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"--- FAIL: TestA (0.00s)\nFAIL\tx/a\t0.012s\nok  \tx/b\t0.3s", "--- FAIL: TestA (0.01s)\nFAIL\tx/a\t1m2.5s\nok  \tx/b\t(cached)", true},
		{"2027-01-05T09:00:01.5Z open /tmp/TestA123/001/f: no such file", "2027-01-06T10:11:12.25Z open /tmp/TestA987/001/f: no such file", true},
		{"at /home/a/one/app.js:3\nTime: 1.2 s", "at /srv/two/app.js:3\nTime: 950 ms", true},
		{"panic at 0xc000123", "panic at 0xc000456", true},
		{"mple.com/a\n" + long + "FAIL", "/a\nok  \texample.com/a\t0.1s\n" + long + "FAIL", true},
		{"3 failed, 5 passed in 0.1s", "2 failed, 6 passed in 0.1s", false},
		{"--- FAIL: TestA/one", "--- FAIL: TestA/two", false},
		{"at /src/a.js:3", "at /src/b.js:3", false},
		{"FAIL: TestA\nFAIL: TestB", "FAIL: TestB", false},
		{"x\n" + long + "got 1", "x\n" + long + "got 2", false},
	} {
		if got := session.SameFailure(drover.Check{Output: c.a}, drover.Check{Output: c.b}); got != c.same {
			t.Errorf("%.80q and %.80q are the same: %t", c.a, c.b, got)
		}
	}
}
