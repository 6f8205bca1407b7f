package cli

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// runFindings returns stdout, or stderr if the input is refused in the proper way.
func runFindings(t *testing.T, input string, args ...string) (output string, refused bool) {
	t.Helper()
	var stdout, stderr strings.Builder
	code := Main(append([]string{"findings"}, args...), strings.NewReader(input), &stdout, &stderr)
	switch {
	case code == exitOK && stderr.Len() == 0:
		return stdout.String(), false
	case code == exitUsage && stdout.Len() == 0 && strings.Count(stderr.String(), "\n") == 1:
		return stderr.String(), true
	}
	t.Fatalf("%q: exit %d with stdout %q and stderr %q", input, code, &stdout, &stderr)
	return "", false
}

func TestFindingsCases(t *testing.T) {
	table, err := os.ReadFile("testdata/findings.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(strings.TrimSpace(string(table)), "\n") {
		var row struct {
			Command string
			Input   json.RawMessage
			Want    any
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatal(err)
		}
		var got any = "invalid"
		if output, refused := runFindings(t, string(row.Input), row.Command); !refused {
			var answer map[string]any
			if err := json.Unmarshal([]byte(output), &answer); err != nil {
				t.Fatal(err)
			}
			if answer["ok"] == false && answer["reason"] == nil {
				t.Errorf("line %d: not ok, and no reason", i+1)
			}
			delete(answer, "reason")
			got = answer
		}
		if diff := cmp.Diff(row.Want, got); diff != "" {
			t.Errorf("line %d, %s (-want +got):\n%s", i+1, row.Command, diff)
		}
	}
}

func TestFindingsReadsAnyEncoding(t *testing.T) {
	const input = `{"headSha":"h",` + "\r\n" + `"findings":[{"file":"größe.go","line":1,"recommendation":"x"}]}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(input)
	if err != nil {
		t.Fatal(err)
	}
	for _, encoded := range []string{input, "\ufeff" + input, utf16} {
		if got, _ := runFindings(t, encoded, "cluster"); !strings.Contains(got, `"h\u0000größe.go:1\u0000x"`) {
			t.Errorf("%q: got %s", encoded, got)
		}
	}
}

func TestFindingsRefusesBadInput(t *testing.T) {
	for input, want := range map[string]string{
		" \n":              "is empty",
		`{"headSha":`:      "broken at byte 11",
		`{} {}`:            "broken at byte 4",
		`[]`:               "not an object",
		`null`:             "not an object",
		"{\"a\":\"\xff\"}": "UTF-8",
		`{"a":` + strings.Repeat("[", 64) + strings.Repeat("]", 64) + "}": "deeper than 64",
	} {
		for _, args := range [][]string{{"cluster"}, {"act-list"}, {"check-fixes"}, {"cluster", "--json"}} {
			if got, refused := runFindings(t, input, args...); !refused || !strings.Contains(got, want) {
				t.Errorf("%s of %q: got %s; want a refusal with %q", args, input, got, want)
			}
		}
	}
}

func TestFindingsKeepsUnknownFieldsExactly(t *testing.T) {
	deepest := strings.Repeat("[", 61) + strings.Repeat("]", 61)
	finding := `{"clusterId":0,"deep":` + deepest + `,"id":12345678901234567890123,"ratio":1.10e400,"text":"<a> \ud800 \u001b [[{"}`
	findings := `"findings":[` + finding + "," + finding + "]"
	if got, _ := runFindings(t, "{"+findings+"}", "act-list"); got != "{"+findings+`,"act":[]}`+"\n" {
		t.Errorf("got %s", got)
	}
}
