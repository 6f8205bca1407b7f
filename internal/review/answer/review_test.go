package answer

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
)

const (
	clean = `{"verdict": "clean", "findings": []}`
	bug   = `{"severity": "high", "summary": "Leaks {the} \"file\"", "file": "a.go", "line": 12, "recommendation": "Close it"}`
	found = `{"verdict": "findings_present", "findings": [` + bug + `]}`
)

func fenced(s string) string { return "```json\n" + s + "\n```" }

// wrappings returns the ways that a model may dress an answer.
func wrappings(role drover.Role, answer string) []string {
	return []string{
		answer,
		"\ufeff \r\n" + answer + "\n",
		fenced(answer),
		"I read `if x { return }` and the 5\" rule. Result: " + answer + " Done {here}.",
		`The config {"a": [1, {"b": 2}]} and {"broken": oops} and "say \"hi\" ` + answer,
		strconv.Quote(answer),
		strconv.Quote("Here:\n" + fenced(answer)),
		"Here:\n" + fenced(strconv.Quote(answer)),
		answer + "\nOnce more:\n" + fenced(answer),
		"The form is " + Format(role) + ", so:\n" + answer,
		answer + strings.Join(strings.Fields(Format(role)), ""),
	}
}

func wantError(t *testing.T, reply string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s\ngot the error %v; want %q", reply, err, want)
	}
}

func TestReviewAccepts(t *testing.T) {
	report := []drover.Report{{Severity: "high", Summary: `Leaks {the} "file"`, File: "a.go", Line: 12, Recommendation: "Close it"}}
	bare := []drover.Report{{Severity: "nit", Summary: clean}}
	with := strings.NewReplacer
	for _, c := range []struct {
		answer string
		want   []drover.Report
	}{
		{clean, nil},
		{`{"VERDICT": " Clean"}`, nil},
		{`{"verdict": "clean", "findings": null, "note": "all good"}`, nil},
		{found, report},
		{with("verdict", "Verdict", "findings", "FINDINGS", "high", "High", "line", "LINE").Replace(found), report},
		{with("12", `"12"`).Replace(found), report},
		{with("12", `"12-14"`).Replace(found), report},
		{with("12", `12.0`).Replace(found), report},
		{`{"verdict": "findings_present", "findings": ` + strconv.Quote("["+bug+"]") + `}`, report},
		{`{"verdict": "findings_present", "findings": [{"severity": "nit", "summary": ` + strconv.Quote(clean) +
			`, "file": null, "line": null, "recommendation": null}]}`, bare},
	} {
		for _, reply := range wrappings(drover.RoleReviewer, c.answer) {
			got, err := Review(reply)
			if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
				t.Errorf("%s\n%v %s", reply, err, diff)
			}
		}
	}
}

func TestFindingOutlivesUnreadableLine(t *testing.T) {
	for _, line := range []string{`-3`, `2.5`, `1e99`, `"NaN"`, `"near the top"`, `true`} {
		if got, err := Review(strings.Replace(found, "12", line, 1)); len(got) != 1 || got[0].Line != 0 {
			t.Errorf("%s: got %v, %v", line, got, err)
		}
	}
}

func TestReviewRefuses(t *testing.T) {
	nested := func(depth int) string {
		return `{"verdict": "clean", "x": ` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	if _, err := Review(nested(64)); err != nil {
		t.Error(err)
	}
	for _, c := range []struct{ reply, want string }{
		{" \n", "no answer"},
		{"LGTM, the verdict is clean.", "no JSON object"},
		{"{}", "no JSON object"},
		{Format(drover.RoleReviewer), "no JSON object"},
		{`{"findings": []}`, "the verdict is missing"},
		{`{"verdict": "ok"}`, `the verdict "ok" is not one of [clean findings_present]`},
		{`{"verdict": true}`, `"verdict" has a JSON bool`},
		{`{"verdict": "clean", "findings": "a leak"}`, "wrong type"},
		{`{"verdict": "clean", "findings": [` + bug + `]}`, "but there are findings"},
		{`{"verdict": "clean", "findings": [null]}`, "but there are findings"},
		{`{"verdict": "clean", "issues": [` + bug + `]}`, "also reports findings"},
		{`{"verdict": "findings_present", "findings": []}`, "no findings"},
		{strings.Replace(found, "high", "critical", 1), `in findings[0], the severity "critical"`},
		{`{"verdict": "findings_present", "findings": [{"severity": "low", "summary": " "}]}`, "summary is empty"},
		{`{"verdict": "findings_present", "Verdict": "clean"}`, "is repeated"},
		{`{"verdict": "clean", "findings": [{}], "finding\u017f": []}`, "is repeated"},
		{`{"verdict": "findings_present", "findings": "[{\"line\": 1, \"line\": 2}]"}`, "is repeated"},
		{`{"verdict": "clean", "findings": [],}`, "malformed"},
		{`{"example": ` + clean + `}`, "inside other JSON"},
		{strconv.Quote(strconv.Quote(clean)), "malformed"},
		{nested(65), "deeper than 64"},
		{clean + found, "disagree"},
		{"**Severity:** high. It leaks. Otherwise I would say " + clean, "also reports findings"},
	} {
		_, err := Review(c.reply)
		wantError(t, c.reply, err, c.want)
	}
}

func TestExampleNeverMakesFindingsClean(t *testing.T) {
	answers := []string{
		found,
		strconv.Quote(found),
		strings.ReplaceAll(found, `"`, `'`),
		strings.ReplaceAll(found, `"`, ``),
		strings.ReplaceAll(found, `"`, `“`),
		strings.ReplaceAll(found, `\"`, `"`),
		strings.Replace(found, `"high"`, `"high" | "low"`, 1),
		strings.Replace(found, "{", "{ // mine\n", 1),
		"[" + bug + "]",
	}
	for cut := len(`{"verdict"`); cut < len(found); cut++ {
		answers = append(answers, found[:cut])
	}
	for _, answer := range answers {
		for _, example := range wrappings(drover.RoleReviewer, clean) {
			for _, reply := range []string{example + "\n" + answer, answer + "\n" + example, answer + example} {
				if got, err := Review(reply); err == nil {
					t.Fatalf("%s\ngot %v", reply, got)
				}
			}
		}
	}
	for cut := 1; cut < len(found); cut++ {
		_, err := Review(clean + found[:cut])
		wantError(t, found[:cut], err, "cut off")
	}
}

func FuzzReview(f *testing.F) {
	for _, reply := range wrappings(drover.RoleReviewer, clean) {
		f.Add(reply, reply)
	}
	f.Add(`{"a": "`, `", "verdict": "clean"}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		reports, err := Review(before + after)
		checkClause(t, err)
		for _, report := range reports {
			if err != nil || report.Summary == "" || report.Severity == "" || report.Line < 0 {
				t.Errorf("got %+v, %v", report, err)
			}
		}
		if reports, err := Review(before + found + after); err == nil && len(reports) == 0 {
			t.Error("findings were read as clean")
		}
	})
}

func checkClause(t *testing.T, err error) {
	t.Helper()
	if err != nil && (len(err.Error()) > 600 || strings.ContainsAny(err.Error(), "\n\r\x1b")) {
		t.Errorf("%q is no short clause", err)
	}
}

// BenchmarkReview has texts that would make a careless search quadratic. The speed
// should be the same at both sizes.
func BenchmarkReview(b *testing.B) {
	for name, unit := range map[string]string{
		"prose": "It reads well. ", "braces": "{", "keys": `{"`, "quotes": `"`, "escapes": `\"`,
		"broken": strings.Repeat(`{"a":`, 60) + "x", "answers": clean,
	} {
		for _, size := range []int{100_000, 1_000_000} {
			reply := `"` + strings.Repeat(unit, size/len(unit))
			b.Run(name+"/"+strconv.Itoa(size), func(b *testing.B) {
				b.SetBytes(int64(len(reply)))
				for b.Loop() {
					_, _ = Review(reply)
				}
			})
		}
	}
}
