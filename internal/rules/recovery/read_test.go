package recovery_test

import (
	"os"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/rules/recovery"
	"github.com/drover-sh/drover/internal/sys/text"
)

// readAt is a Tuesday.
var readAt = time.Date(2026, 12, 29, 10, 0, 0, 0, time.UTC)

func readText(s string) recovery.Reading {
	return recovery.Read(recovery.Report{Text: s}, readAt, time.UTC)
}

func testdataLines(t testing.TB, name string) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(data), "\n"), "\n")
}

func loadZone(t testing.TB, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func parseStamp(t testing.TB, stamp string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

// resetText is the reset as a stamp, "just" for one that just passed, or empty.
func resetText(r recovery.Reading) string {
	switch {
	case r.JustReset:
		return "just"
	case r.ResetsAt.IsZero():
		return ""
	default:
		return r.ResetsAt.Format(time.RFC3339Nano)
	}
}

// layouts are the ways in which a text may be dressed without a change of meaning.
func layouts(s string) map[string]string {
	return map[string]string{
		"as is":    s,
		"wrapped":  strings.ReplaceAll(s, " ", "\r\n   "),
		"framed":   "│ " + strings.ReplaceAll(s, " ", " │\n│ ") + " │",
		"in color": "\x1b[1;31m" + strings.ReplaceAll(s, " ", "\x1b[0m \x1b[38;5;9m") + "\x1b[0m\n",
		"typeset":  strings.NewReplacer(" ", "\u202f", "'", "’").Replace(s),
	}
}

func TestReadFailures(t *testing.T) {
	for _, line := range testdataLines(t, "failures.tsv")[1:] {
		row := strings.Split(line, "\t")
		for layout, s := range layouts(row[0]) {
			got := recovery.Read(recovery.Report{Text: s}, parseStamp(t, row[1]), loadZone(t, row[2]))
			if string(got.Class) != row[3] || resetText(got) != row[4] {
				t.Errorf("%s (%s)\ngot %s %q, want %s %q", row[0], layout, got.Class, resetText(got), row[3], row[4])
			}
		}
	}
}

func TestReadWordings(t *testing.T) {
	var want string
	for _, line := range testdataLines(t, "wordings.txt") {
		if heading, ok := strings.CutPrefix(line, "= "); ok {
			want = heading
			continue
		}
		if line == "" || line[0] == '#' {
			continue
		}
		for layout, s := range layouts(line) {
			reading := readText(s)
			if got := string(reading.Class) + ": " + reading.Label; got != want {
				t.Errorf("%s (%s)\ngot %q, want %q", line, layout, got, want)
				break
			}
		}
	}
}

func TestReadFields(t *testing.T) {
	const (
		transient = drover.FailureTransient
		limit     = drover.FailureUsageLimit
		context   = drover.FailureContext
		auth      = drover.FailureAuth
		billing   = drover.FailureBilling
		invalid   = drover.FailureInvalid
		other     = drover.FailureOther
	)
	for _, c := range []struct {
		hint   drover.FailureClass
		status int
		text   string
		want   drover.FailureClass
	}{
		{"", 0, "", other},
		{"", 200, "boom", other},
		{"", -32603, "API Error: 401", auth},
		{"", 429, "", transient},
		{"", 429, "Quota exceeded.", transient},
		{"", 429, "You have exhausted your daily quota on this model.", limit},
		{"", 429, "insufficient_quota", billing},
		{"", 400, "", invalid},
		{"", 400, "the tool is overloaded", invalid},
		{"", 400, "Prompt is too long", context},
		{"", 400, "Credit balance is too low", billing},
		{"", 400, "API key not valid.", auth},
		{"", 400, "You have reached your specified API usage limits.", limit},
		{"", 401, "Connection closed, try again later", auth},
		{"", 402, "Monthly limit reached", billing},
		{"", 500, "terminated", transient},
		{"", 500, "upstream said: error 404", transient},
		{"", 500, "unauthorized", transient},
		{"", 500, "You have exhausted your daily quota on this model.", limit},
		{other, 402, "", billing},
		{other, 0, "stream disconnected before completion", transient},
		{transient, 0, "the agent died", transient},
		{transient, 0, "invalid argument", transient},
		{transient, 401, "", auth},
		{transient, 429, "You've hit your session limit", limit},
		{limit, 0, "", limit},
		{limit, 0, "Quota exceeded. Check your plan and billing details.", billing},
		{limit, 429, "Rate limited, try again later", limit},
		{auth, 500, "Request timed out", auth},
		{billing, 429, "Too many requests", billing},
		{billing, 0, "You've hit your monthly spend limit", billing},
		{billing, 429, "You're out of extra usage · resets 6pm", limit},
		{context, 400, "Overloaded", context},
		{invalid, 400, "Prompt is too long", context},
		{invalid, 402, "", billing},
		{invalid, 503, "no such model", invalid},
	} {
		got := recovery.Read(recovery.Report{Class: c.hint, Status: c.status, Text: c.text}, readAt, time.UTC)
		if got.Class != c.want {
			t.Errorf("hint %q, status %d, %q: got %s, want %s", c.hint, c.status, c.text, got.Class, c.want)
		}
	}
}

func TestReadWindows(t *testing.T) {
	window := func(name string, used float64, in time.Duration) recovery.Window {
		return recovery.Window{Name: name, Used: used, ResetsAt: readAt.Add(in).In(time.FixedZone("", 3600))}
	}
	limit := func(label string, in time.Duration) recovery.Reading {
		return recovery.Reading{Class: drover.FailureUsageLimit, Label: label, ResetsAt: readAt.Add(in)}
	}
	type windows = []recovery.Window
	const hit, hour = "You've hit your limit · resets 5pm", time.Hour
	spent := windows{window("5h", 1, 2*hour), window("weekly", 0.4, 90*hour)}
	rateLimit := recovery.Reading{Class: drover.FailureTransient, Label: "rate limit"}

	for name, c := range map[string]struct {
		report recovery.Report
		want   recovery.Reading
	}{
		"the spent window outranks the text": {
			recovery.Report{Text: hit, Windows: spent}, limit("5h usage limit", 2*hour),
		},
		"the latest of the spent": {
			recovery.Report{Text: hit, Windows: windows{window("5h", 1.2, hour), window("seven_day", 1, 50*hour)}},
			limit("weekly usage limit", 50*hour),
		},
		"the fullest if none is spent": {
			recovery.Report{Text: hit, Windows: windows{window("weekly", 0.5, 50*hour), window("5h", 0.98, hour)}},
			limit("5h usage limit", hour),
		},
		"a window that reset long ago does not count": {
			recovery.Report{Text: hit, Windows: windows{window("5h", 1, -3*hour), window("weekly", 0.99, 50*hour)}},
			limit("weekly usage limit", 50*hour),
		},
		"a window that just reset is not traded for an emptier one": {
			recovery.Report{Text: "usage limit reached", Windows: windows{window("5h", 1, -time.Second), spent[1]}},
			recovery.Reading{Class: drover.FailureUsageLimit, Label: "5h usage limit", JustReset: true},
		},
		"the text serves if the fullest has no reset": {
			recovery.Report{Text: hit, Windows: windows{{Name: "5h", Used: 1}, spent[1]}}, limit("5h usage limit", 7*hour),
		},
		"a window's name is not a label": {
			recovery.Report{Text: hit, Windows: windows{window("@everyone", 1, hour)}}, limit("usage limit", hour),
		},
		"a 429 with a spent window": {
			recovery.Report{Status: 429, Windows: spent}, limit("5h usage limit", 2*hour),
		},
		"a rate limit with a spent window": {
			recovery.Report{Text: "Rate limit reached", Windows: spent}, limit("5h usage limit", 2*hour),
		},
		"no credits to get past a spent window": {
			recovery.Report{Class: drover.FailureUsageLimit, Text: "Your workspace is out of credits.", Windows: spent},
			limit("5h usage limit", 2*hour),
		},
		"a 429 near a limit": {
			recovery.Report{Status: 429, Windows: windows{window("5h", 0.99, hour)}}, rateLimit,
		},
		"a 429 after the reset": {
			recovery.Report{Status: 429, Windows: windows{window("5h", 1, 0)}}, rateLimit,
		},
		"a 429 that denies the limit": {
			recovery.Report{Status: 429, Text: "(not your usage limit)", Windows: spent}, rateLimit,
		},
		"an overload with a spent window": {
			recovery.Report{Status: 529, Windows: spent}, recovery.Reading{Class: drover.FailureTransient, Label: "overloaded"},
		},
		"unreadable windows": {
			recovery.Report{Status: 429, WindowsUnreadable: true},
			recovery.Reading{Class: drover.FailureTransient, Label: "rate limit", WindowsUnreadable: true},
		},
	} {
		c.want.Detail = c.report.Text
		if diff := cmp.Diff(c.want, recovery.Read(c.report, readAt, time.UTC)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestReadRetryAfter(t *testing.T) {
	for s, want := range map[string]time.Duration{
		"slow down\nSuggested retry after 1s.":                time.Second,
		"Overloaded, try again in 20 seconds":                 20 * time.Second,
		"Rate limit reached. Please try again in 820ms.":      820 * time.Millisecond,
		"Too many requests. Please retry in 34.07s.":          34070 * time.Millisecond,
		"Rate limited. Wait 2 minutes before you try again.":  2 * time.Minute,
		"Rate limit exceeded, resets at 10:05":                5 * time.Minute,
		`{"code":429,"retryDelay":"34s"}`:                     34 * time.Second,
		`{"code":429,"retry_after":12}`:                       12 * time.Second,
		"HTTP 429\nRetry-After: 30\nServer: x":                30 * time.Second,
		"HTTP 429 retry-after-ms: 1500":                       1500 * time.Millisecond,
		"HTTP 503 Retry-After: Tue, 29 Dec 2026 10:02:00 GMT": 2 * time.Minute,
		"Overloaded, retry 3 of 10":                           0,
		"Overloaded, no retry after 3 attempts":               0,
		"Connection reset after 30s":                          0,
		"Request timed out after 300s":                        0,
		"Service unavailable for 10 minutes":                  0,
		"Overloaded until 9:30, sorry":                        0,
		"Overloaded, retry in 99999999999999999999 days":      0,
		"API Error: 401, try again in 20 seconds":             0,
	} {
		if got := readText(s); got.RetryAfter != want || !got.ResetsAt.IsZero() {
			t.Errorf("%q: got a delay of %v and reset %q, want %v and none", s, got.RetryAfter, resetText(got), want)
		}
	}

	report := recovery.Report{Status: 429, Text: "retry after 1s", RetryAfter: time.Minute}
	if got := recovery.Read(report, readAt, time.UTC).RetryAfter; got != time.Minute {
		t.Errorf("got a delay of %v, want the structured one", got)
	}
}

func TestReadDetail(t *testing.T) {
	if got, want := readText("\x1b[31mAPI Error:\x1b[0m\n  boom\a\n").Detail, "API Error: boom"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReadHugeText(t *testing.T) {
	const hit = "\nYou've hit your limit · resets 5pm\n"
	noise := strings.Repeat("at décodeur (index.js:401:7)\n", 1<<18)
	for _, s := range []string{hit + noise, noise + hit} {
		got := readText(s)
		if resetText(got) != "2026-12-29T17:00:00Z" || utf8.RuneCountInString(got.Detail) != 500 {
			t.Errorf("got reset %q and %d bytes of detail", resetText(got), len(got.Detail))
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, line := range testdataLines(f, "failures.tsv")[1:] {
		s, _, _ := strings.Cut(line, "\t")
		f.Add(s, 0)
	}
	for _, c := range resetForms {
		f.Add(limitReached+c.text, 429)
	}
	zone := loadZone(f, "Australia/Lord_Howe")

	f.Fuzz(func(t *testing.T, s string, status int) {
		got := recovery.Read(recovery.Report{Text: s, Status: status}, readAt, zone)
		hasReset := !got.ResetsAt.IsZero()
		_, stampErr := got.ResetsAt.MarshalJSON()
		for invariant, holds := range map[string]bool{
			"a class and a label":           got.Class != "" && got.Label != "",
			"only a usage limit resets":     got.Class == drover.FailureUsageLimit || !hasReset && !got.JustReset,
			"a reset is ahead and in UTC":   !hasReset || got.ResetsAt.After(readAt) && got.ResetsAt.Location() == time.UTC && !got.JustReset,
			"a reset can be stored":         stampErr == nil,
			"no negative delay":             got.RetryAfter >= 0,
			"the detail is one short line":  utf8.RuneCountInString(got.Detail) <= 500 && !strings.Contains(got.Detail, "\n"),
			"the detail is printable UTF-8": utf8.ValidString(got.Detail) && text.Printable(got.Detail) == got.Detail,
		} {
			if !holds {
				t.Errorf("want %s, got %+v", invariant, got)
			}
		}
	})
}
