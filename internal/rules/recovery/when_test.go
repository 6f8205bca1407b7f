package recovery_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/drover-sh/drover/internal/rules/recovery"
)

const limitReached = "Usage limit reached. "

// resetForms are read at readAt in UTC, unless they say otherwise.
var resetForms = []struct{ text, want, now, zone string }{
	// Times of day.
	{text: "Resets 12am", want: "2026-12-30T00:00:00Z"},
	{text: "Resets 12pm", want: "2026-12-29T12:00:00Z"},
	{text: "Resets 12:30 a.m.", want: "2026-12-30T00:30:00Z"},
	{text: "Resets at 5.45 P.M. (UTC)", want: "2026-12-29T17:45:00Z", zone: "Asia/Tokyo"},
	{text: "Resets: 17:05", want: "2026-12-29T17:05:00Z"},
	{text: "Resets at noon", want: "2026-12-29T12:00:00Z"},
	{text: "Resets daily at midnight Pacific Time", want: "2026-12-30T08:00:00Z"},
	{text: "It will be reset at ~3pm, or upgrade now", want: "2026-12-29T15:00:00Z"},
	{text: "Blocked until 3pm", want: "2026-12-29T15:00:00Z"},
	{text: "Resets 3pm (in 5 hours)", want: "2026-12-29T15:00:00Z"},
	{text: "Resets 3pm /upgrade to keep going", want: "2026-12-29T15:00:00Z"},
	{text: "Retrying in 15s. Resets 3pm", want: "2026-12-29T15:00:00Z"},
	{text: "Resets 25:00"},
	{text: "Resets 13pm"},
	{text: "Resets 5:61pm"},
	{text: "Resets 17h30"},
	{text: "Resets at 5"},
	{text: "Logged at 2026-12-30T11:00:00Z"},

	// Times that have passed.
	{text: "Resets 10am", want: "just"},
	{text: "Resets 9:01am", want: "just"},
	{text: "Resets 9am", want: "2026-12-30T09:00:00Z"},
	{text: "Resets 11:50pm", now: "2027-01-01T00:10:00Z", want: "just"},
	{text: "Resets Dec 31, 11:50pm", now: "2027-01-01T00:10:00Z", want: "just"},
	{text: "Resets 2026-12-29T09:30:00Z", want: "just"},
	{text: "Resets after 0s", want: "just"},
	{text: "Resets Dec 28, 9am"},
	{text: "Resets today at 8am"},
	{text: "It was reset 2 hours ago"},

	// Zones.
	{text: "Resets 6pm (Asia/Calcutta)", want: "2026-12-29T12:30:00Z"},
	{text: "Resets 6pm (Europe/Kiev)", want: "2026-12-29T16:00:00Z"},
	{text: "Resets 6pm (US/Pacific)", want: "2026-12-30T02:00:00Z"},
	{text: "Resets 6pm (Etc/GMT+5)", want: "2026-12-29T23:00:00Z"},
	{text: "Resets 6pm (America/Argentina/Buenos_Aires)", want: "2026-12-29T21:00:00Z"},
	{text: "Resets 6pm (America/Port-au-Prince)", want: "2026-12-29T23:00:00Z"},
	{text: "Resets 6pm (America/\n  Los_Angeles)", want: "2026-12-30T02:00:00Z"},
	{text: "Resets 6pm (America/New York)", want: "2026-12-29T23:00:00Z"},
	{text: "Resets 8pm (Singapore)", want: "2026-12-29T12:00:00Z"},
	{text: "Resets 6pm Europe/Paris.", want: "2026-12-29T17:00:00Z"},
	{text: "Resets 6pm [Europe/Paris]", want: "2026-12-29T17:00:00Z"},
	{text: "Resets 6pm GMT+5:30.", want: "2026-12-29T12:30:00Z"},
	{text: "Resets 6pm UTC-3: upgrade", want: "2026-12-29T21:00:00Z"},
	{text: "Resets 6pm (UTC−03:00)", want: "2026-12-29T21:00:00Z"},
	{text: "Resets 6pm utc", want: "2026-12-29T18:00:00Z", zone: "Asia/Tokyo"},
	{text: "Resets 6pm PST", want: "2026-12-30T02:00:00Z"},
	{text: "Resets 6pm ET", want: "2026-12-29T23:00:00Z"},
	{text: "Resets 6pm Pacific Standard Time", want: "2026-12-30T02:00:00Z"},
	{text: "Resets 6pm (local time)", want: "2026-12-29T17:00:00Z", zone: "Europe/Paris"},
	{text: "Resets 6pm IST", want: "2026-12-29T12:30:00Z", zone: "Asia/Kolkata"},
	{text: "Resets 6pm IST"},
	{text: "Resets 6pm (Mars/Olympus_Mons)"},
	{text: "Resets 6pm (Mars/Olympus"},
	{text: "Resets 6pm (América/São_Paulo)"},
	{text: "Resets 6pm (Narnia)"},
	{text: "Resets 6pm Narnia Standard Time"},
	{text: "Resets 6pm UTC+25"},

	// Days and dates.
	{text: "Resets tomorrow at 11am", want: "2026-12-30T11:00:00Z"},
	{text: "Resets 9am tomorrow (Pacific/Kiritimati)", want: "2026-12-30T19:00:00Z"},
	{text: "Resets Mon 12:00am", want: "2027-01-04T00:00:00Z"},
	{text: "Resets on Thursday", want: "2026-12-31T00:00:00Z"},
	{text: "Resets Tue 3pm", want: "2026-12-29T15:00:00Z"},
	{text: "Resets Tues. at 8am", want: "2027-01-05T08:00:00Z"},
	{text: "Resets next Tuesday at 3pm", want: "2027-01-05T15:00:00Z"},
	{text: "Resets Tuesday"},
	{text: "Resets Jan 3", want: "2027-01-03T00:00:00Z"},
	{text: "Resets Jan 3 · 7pm", want: "2027-01-03T19:00:00Z"},
	{text: "Resets 7pm - 5/5 used", want: "2026-12-29T19:00:00Z"},
	{text: "Resets Jan 3 at 7pm", want: "2027-01-03T19:00:00Z"},
	{text: "Resets 7pm on Sunday, January 3rd", want: "2027-01-03T19:00:00Z"},
	{text: "Resets on the 1st of February", want: "2027-02-01T00:00:00Z"},
	{text: "Resets 3 Jan 2027, 19:00", want: "2027-01-03T19:00:00Z"},
	{text: "Resets 3 Jan 11:00", want: "2027-01-03T11:00:00Z"},
	{text: "Resets 03.01.2027 19:00", want: "2027-01-03T19:00:00Z"},
	{text: "Resets 31/12/2026 19:00", want: "2026-12-31T19:00:00Z"},
	{text: "Resets 12/31/2026, 7:00:00 PM", want: "2026-12-31T19:00:00Z"},
	{text: "Resets Feb 29, 9am", now: "2028-02-25T00:00:00Z", want: "2028-02-29T09:00:00Z"},
	{text: "Resets 7pm on 02/01/2027"},
	{text: "Resets Feb 30, 9am"},
	{text: "Resets 2027-13-01"},

	// Changes of the clocks.
	{text: "Resets 2:30am (America/New_York)", now: "2027-03-14T05:00:00Z", want: "2027-03-14T07:30:00Z"},
	{text: "Resets 2:30am (Europe/Berlin)", now: "2027-03-27T22:00:00Z", want: "2027-03-28T01:30:00Z"},
	{text: "Resets 9am (Europe/Berlin)", now: "2027-03-27T22:00:00Z", want: "2027-03-28T07:00:00Z"},
	{text: "Resets 1:30am (America/New_York)", now: "2026-11-01T04:00:00Z", want: "2026-11-01T05:30:00Z"},
	{text: "Resets 1:30am (America/New_York)", now: "2026-11-01T05:45:00Z", want: "2026-11-01T06:30:00Z"},

	// Delays.
	{text: "Try again in an hour.", want: "2026-12-29T11:00:00Z"},
	{text: "Try again in one hour.", want: "2026-12-29T11:00:00Z"},
	{text: "Wait at least forty minutes.", want: "2026-12-29T10:40:00Z"},
	{text: "Try again in half an hour.", want: "2026-12-29T10:30:00Z"},
	{text: "Try again in an hour and a half.", want: "2026-12-29T11:30:00Z"},
	{text: "Try again in less than a minute.", want: "2026-12-29T10:01:00Z"},
	{text: "Try again in about two hours and forty-five minutes", want: "2026-12-29T12:45:00Z"},
	{text: "Try again in 1 day, 2 hours, and 3 minutes", want: "2026-12-30T12:03:00Z"},
	{text: "Try again in ~96 min.", want: "2026-12-29T11:36:00Z"},
	{text: "Resets in 1.5 hours", want: "2026-12-29T11:30:00Z"},
	{text: "Resets in 4hr 5min", want: "2026-12-29T14:05:00Z"},
	{text: "Resets in 2d3h", want: "2026-12-31T13:00:00Z"},
	{text: "Resets in 3h\n429 Too Many Requests", want: "2026-12-29T13:00:00Z"},
	{text: "Resets in 01:30:00", want: "2026-12-29T11:30:00Z"},
	{text: "Resets in 1:30"},
	{text: "Resets in 2 months"},
	{text: "Resets every 5 hours"},
	{text: "Try again in a moment"},

	// Keys.
	{text: `{"resets_in_seconds":5400}`, want: "2026-12-29T11:30:00Z"},
	{text: `{"resets_in_seconds":-30}`},
	{text: `{"resets_at":null,"resets_in_seconds": 60}`, want: "2026-12-29T10:01:00Z"},
	{text: `{"resets_at":1698543800,"reset_after_seconds":60}`, want: "2026-12-29T10:01:00Z"},
	{text: `"{\"resetsAt\": 1798543800000}"`, want: "2026-12-29T11:30:00Z"},
	{text: `{"X-RateLimit-Reset":"1798543800000"}`, want: "2026-12-29T11:30:00Z"},
	{text: `{"quotaResetDelay":"1h2m3.5s"}`, want: "2026-12-29T11:02:03.5Z"},
	{text: `{"quotaResetTimeStamp":"2026-12-29T12:00:00Z"}`, want: "2026-12-29T12:00:00Z", zone: "Asia/Tokyo"},
	{text: `{"reset_at_utc":"2026-12-29 12:00:00"}`, want: "2026-12-29T12:00:00Z", zone: "Asia/Tokyo"},
	{text: `{"quotaId":"GenerateRequestsPerDayPerProject","retryDelay":"34s"}`},
}

func TestResetForms(t *testing.T) {
	for _, c := range resetForms {
		now := parseStamp(t, cmp.Or(c.now, readAt.Format(time.RFC3339)))
		got := recovery.Read(recovery.Report{Text: limitReached + c.text}, now, loadZone(t, c.zone))
		if resetText(got) != c.want {
			t.Errorf("%q: got %q, want %q", c.text, resetText(got), c.want)
		}
	}
}

func TestResetRoundTrip(t *testing.T) {
	const day = 24 * time.Hour
	type writer func(now, at time.Time) string
	local := func(layout string) writer {
		return func(_, at time.Time) string { return "resets " + at.Format(layout) }
	}
	named := func(layout string) writer {
		return func(now, at time.Time) string { return fmt.Sprintf("%s (%s)", local(layout)(now, at), at.Location()) }
	}
	forms := []struct {
		// reach is how far ahead the form can name a time.
		reach time.Duration
		// zoneless forms are read in the zone that they were written in.
		zoneless bool
		write    writer
	}{
		{21 * time.Hour, false, named("3:04pm")},
		{21 * time.Hour, true, local("at 3:04 PM.")},
		{21 * time.Hour, true, local("15:04")},
		{21 * time.Hour, false, local("15:04 UTC-07:00")},
		{6 * day, false, named("Monday at 3:04pm")},
		{6 * day, true, local("Mon 15:04")},
		{150 * day, false, named("Jan 2, 3:04pm")},
		{150 * day, false, named("15:04 on 2 January")},
		{900 * day, true, local("at Jan 2, 2006 3:04 PM")},
		{900 * day, true, local("02.01.2006 15:04")},
		{900 * day, true, local(time.DateTime)},
		{900 * day, true, local(time.RFC1123)},
		{900 * day, false, local(time.RFC1123Z)},
		{900 * day, false, local(time.RFC3339)},
		{900 * day, false, local("2006-01-02T15:04:05.000Z0700")},
		{900 * day, false, func(_, at time.Time) string { return fmt.Sprintf(`"resets_at":%d`, at.Unix()) }},
		{900 * day, false, func(_, at time.Time) string { return fmt.Sprintf("resetsAt=%d", at.UnixMilli()) }},
		{900 * day, false, func(now, at time.Time) string { return fmt.Sprintf("will reset after %v.", at.Sub(now)) }},
		{900 * day, false, func(now, at time.Time) string {
			return fmt.Sprintf(`"resets_in_seconds":%d}`, at.Sub(now)/time.Second)
		}},
		{900 * day, false, func(now, at time.Time) string {
			d := at.Sub(now)
			return fmt.Sprintf("try again in %d days %d hours %d minutes", d/day, d%day/time.Hour, d%time.Hour/time.Minute)
		}},
	}
	var zones []*time.Location
	for name := range strings.FieldsSeq(`UTC Europe/London Europe/Kiev US/Pacific America/St_Johns America/Santiago
		America/Argentina/Buenos_Aires Asia/Calcutta Asia/Katmandu Australia/Lord_Howe Pacific/Kiritimati Etc/GMT+12`) {
		zones = append(zones, loadZone(t, name))
	}

	random := rand.New(rand.NewPCG(1, 2))
	minutes := func(below time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(below))).Truncate(time.Minute)
	}
	for _, form := range forms {
		for range 100 {
			zone, readerZone := zones[random.IntN(len(zones))], zones[random.IntN(len(zones))]
			if form.zoneless {
				readerZone = zone
			}
			now := readAt.Add(minutes(1500 * day))
			at := now.Add(time.Minute + minutes(form.reach)).In(zone)
			s := form.write(now, at)

			got := recovery.Read(recovery.Report{Text: limitReached + s}, now, readerZone).ResetsAt
			// When the clocks go back, two instants are written the same.
			if !got.Equal(at) && (form.write(now, got.In(zone)) != s || got.Sub(at).Abs() > time.Hour) {
				t.Errorf("%q at %v in %v: got %v, want %v", s, now, readerZone, got, at.UTC())
			}
		}
	}
}
