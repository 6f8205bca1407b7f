package agent

import "testing"

func TestInputJSON(t *testing.T) {
	for raw, want := range map[string]string{
		``:                                    ``,
		`null`:                                ``,
		`{"note":"x"}`:                        ``,
		`{"b": {"z":1, "a":2}, "a":"\u003c"}`: `{"a":"<","b":{"a":2,"z":1}}`,
		`{"Note":1,"in":{"note":2},"note":3}`: `{"Note":1,"in":{"note":2}}`,
		`{"id":9007199254740993}`:             `{"id":9007199254740993}`,
		`[2, 1]`:                              `[2,1]`,
		`{"a":1} more`:                        `{"a":1} more`,
	} {
		if got := InputJSON([]byte(raw), "note"); got != want {
			t.Errorf("%s gave %s, want %s", raw, got, want)
		}
	}
}
