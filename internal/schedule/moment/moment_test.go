package moment_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/drover-sh/drover/internal/schedule/moment"
)

func in(t *testing.T, zoneName, instant string) time.Time {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	at, err := time.Parse(time.RFC3339, instant)
	if err != nil {
		t.Fatal(err)
	}
	return at.In(zone)
}

func TestOrdinarySpellings(t *testing.T) {
	now := in(t, "America/New_York", "2027-01-04T21:00:00-05:00") // Already the 5th in UTC.
	for want, texts := range map[string][]string{
		"2027-01-05T02:30:00-05:00": {"02:30", "2:30", " 2:30 AM ", "02:30:00"},
		"2027-01-05T14:30:00-05:00": {"2:30pm", "2:30 PM", "14:30"},
		"2027-01-04T22:30:00-05:00": {"22:30", "today 10:30pm", "in 90m", "1h30m", "1.5h", "in 1 hour 30 minutes"},
		"2027-01-05T21:00:00-05:00": {"21:00", "9pm", "1d"},
		"2027-01-05T00:00:00-05:00": {"2027-01-05", "2027-1-5", "tomorrow", "12am", "0:00"},
		"2027-01-05T12:00:00-05:00": {"12pm"},
		"2027-01-06T21:00:00-05:00": {"2d", "48h"},
		"2027-01-05T09:00:00-05:00": {
			"2027-01-05 9:00", "2027-01-05T09:00", "2027-01-05  9am", "2027-01-05 at 9 am", "tomorrow 9:00", "Tomorrow at 9am",
			"2027-01-05T14:00:00Z", "2027-01-05t15:00:00+01:00", "2027-01-05 14:00:00Z", "2027-01-05T14:00Z",
		},
	} {
		for _, text := range texts {
			if got, err := moment.Parse(text, now); err != nil || got.Format(time.RFC3339) != want {
				t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	now := in(t, "America/New_York", "2027-01-04T21:00:00-05:00")
	for want, texts := range map[string][]string{
		"is in the past": {"2027-01-04", "today", "today 9:00", "2027-01-04 21:00", "2020-01-01T00:00:00Z", "0s"},
		"is not a time": {
			"", "9", "in", "h", "24:00", "2:60", "13pm", "2027-02-30", "2027-13-01 9:00", "01/05/2027", "2027-01-05T", "2027-01-05 9",
			"-8h", "8h ago", "8 months", "1h30", "999999999d", "9:00 PST", "tomorrow 9:00 sharp", "9999-12-31 23:00",
		},
	} {
		for _, text := range texts {
			if got, err := moment.Parse(text, now); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("Parse(%q) = %v, %v; want an error with %q", text, got, err, want)
			}
		}
	}
}

func TestChangesOfTheClocks(t *testing.T) {
	for _, test := range []struct{ zone, now, text, want string }{
		{"America/New_York", "2027-03-13T22:00:00-05:00", "02:30", "2027-03-14T03:00:00-04:00"},
		{"America/New_York", "2027-03-13T22:00:00-05:00", "07:00", "2027-03-14T07:00:00-04:00"},
		{"America/New_York", "2027-03-13T22:00:00-05:00", "8h", "2027-03-14T07:00:00-04:00"},
		{"America/New_York", "2027-11-06T22:00:00-04:00", "01:30", "2027-11-07T01:30:00-04:00"},
		{"America/New_York", "2027-11-07T01:10:00-05:00", "01:30", "2027-11-07T01:30:00-05:00"},
		{"Europe/Berlin", "2027-01-01T00:00:00Z", "2027-03-28 2:30", "2027-03-28T03:00:00+02:00"},
		{"Europe/Berlin", "2027-01-01T00:00:00Z", "2027-10-31 2:30", "2027-10-31T02:30:00+02:00"},
		{"Australia/Lord_Howe", "2027-01-01T00:00:00Z", "2027-10-03 2:15", "2027-10-03T02:30:00+11:00"},
		{"America/Havana", "2027-01-01T00:00:00Z", "2027-03-14", "2027-03-14T01:00:00-04:00"},
		{"Pacific/Apia", "2011-12-01T00:00:00Z", "2011-12-30 9:00", "2011-12-31T00:00:00+14:00"},
	} {
		if got, err := moment.Parse(test.text, in(t, test.zone, test.now)); err != nil || got.Format(time.RFC3339) != test.want {
			t.Errorf("Parse(%q) at %s in %s = %v, %v; want %s", test.text, test.now, test.zone, got, err, test.want)
		}
	}
}

func TestTimesThatHaveBeen(t *testing.T) {
	now := in(t, "America/New_York", "2027-03-14T08:00:00-04:00") // The clocks went forward in the night.
	for text, want := range map[string]string{
		"12h": "2027-03-13T19:00:00-05:00", "2 days ago": "2027-03-12T07:00:00-05:00", "22:00": "2027-03-13T22:00:00-05:00",
		"7am": "2027-03-14T07:00:00-04:00", "today": "2027-03-14T00:00:00-05:00", "Yesterday 6pm": "2027-03-13T18:00:00-05:00",
		"2027-01-05": "2027-01-05T00:00:00-05:00", "tomorrow": "yet to come", "in 2h": "yet to come", "soon": "not a time", "": "not a time",
	} {
		at, err := moment.Past(text, now)
		if err == nil && at.Format(time.RFC3339) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s and %v, want %s", text, at, err, want)
		}
	}
}
