package schedulerules_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/google/go-cmp/cmp"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/schedule/schedulerules"
)

type request = drover.ScheduleRequest

func instant(text string) time.Time {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return at.UTC()
}

func TestSlots(t *testing.T) {
	const (
		newYork = "America/New_York"
		spring  = "2027-03-14T01:20:00-05:00"
		autumn  = "2027-11-07T00:50:00-04:00"
	)
	for name, test := range map[string]struct {
		request
		now  string
		want []string
	}{
		"a skipped time":                 {request{Cron: "30 2 * * *", Zone: newYork}, spring, []string{"03-14 03:00 -0400", "03-15 02:30 -0400", "03-16 02:30 -0400"}},
		"several skipped times":          {request{Cron: "*/30 * * * *", Zone: newYork}, spring, []string{"03-14 01:30 -0500", "03-14 03:00 -0400", "03-14 03:30 -0400"}},
		"a repeated time":                {request{Cron: "30 1 * * *", Zone: newYork}, autumn, []string{"11-07 01:30 -0400", "11-08 01:30 -0500", "11-09 01:30 -0500"}},
		"several repeated times":         {request{Cron: "*/30 * * * *", Zone: newYork}, autumn, []string{"11-07 01:00 -0400", "11-07 01:30 -0400", "11-07 02:00 -0500"}},
		"added while the hour repeats":   {request{Cron: "30 1 * * *", Zone: newYork}, "2027-11-07T01:10:00-05:00", []string{"11-08 01:30 -0500", "11-09 01:30 -0500", "11-10 01:30 -0500"}},
		"a skipped midnight":             {request{Cron: "@daily", Zone: "America/Havana"}, "2027-03-13T12:00:00Z", []string{"03-14 01:00 -0400", "03-15 00:00 -0400", "03-16 00:00 -0400"}},
		"a change of half an hour":       {request{Cron: "45 1 * * *", Zone: "Australia/Lord_Howe"}, "2027-04-03T12:00:00Z", []string{"04-04 01:45 +1100", "04-05 01:45 +1030", "04-06 01:45 +1030"}},
		"an interval goes by real hours": {request{Every: "1h", Zone: newYork}, autumn, []string{"11-07 01:50 -0400", "11-07 01:50 -0500", "11-07 02:50 -0500"}},
		"a one-off at a skipped time":    {request{At: "2:30", Zone: newYork}, spring, []string{"03-14 03:00 -0400"}},
		"Sunday as 7":                    {request{Cron: "0 9 * * 7"}, autumn, []string{"11-07 09:00 +0000", "11-14 09:00 +0000", "11-21 09:00 +0000"}},
		"a range up to 7":                {request{Cron: "0 9 * * mon,6-7"}, autumn, []string{"11-07 09:00 +0000", "11-08 09:00 +0000", "11-13 09:00 +0000"}},
		"leap days":                      {request{Cron: "0 0 29 2 *"}, autumn, []string{"02-29 00:00 +0000", "02-29 00:00 +0000", "02-29 00:00 +0000"}},
	} {
		state, err := schedulerules.New(test.request, instant(test.now))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		zone, _ := time.LoadLocation(state.Timing.Zone)
		var got []string
		for _, slot := range state.View().Next {
			got = append(got, slot.In(zone).Format("01-02 15:04 -0700"))
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestRefusals(t *testing.T) {
	now := instant("2027-01-05T12:00:00Z")
	for want, requests := range map[string][]request{
		"exactly one of":         {{}, {Cron: "@daily", Every: "1h"}},
		"expected exactly 5":     {{Cron: "* * * *"}, {Cron: "0 0 2 * * *"}, {Cron: "nightly"}},
		"above maximum (23)":     {{Cron: "0 24 * * *"}},
		"not a cron expression":  {{Cron: " "}, {Cron: "@reboot"}, {Cron: "*/0 * * * *"}, {Cron: "0 0 * * 8"}},
		"never fires":            {{Cron: "0 0 30 2 *"}, {Cron: "0 0 31 apr,jun *"}},
		"use --tz":               {{Cron: "TZ=UTC"}, {Cron: "CRON_TZ=UTC 0 0 * * *"}},
		"use --every":            {{Cron: "@every 1h"}},
		"not a known time zone":  {{Every: "1h", Zone: "Mars/Olympus"}, {Every: "1h", Zone: "Local"}, {Every: "1h", Zone: "../etc/passwd"}},
		"not a duration":         {{Every: "5"}, {Every: "-1h"}},
		"too short":              {{Every: "0s"}, {Every: "10ms"}},
		"is in the past":         {{At: "2027-01-05 11:59"}, {At: "18:00", Deadline: "2027-01-05 17:00"}},
		"is not a time":          {{At: "soon"}, {Every: "1h", Deadline: "soon"}},
		"past for later runs":    {{Every: "1h", Deadline: "2027-06-01"}},
		"leave out --id":         {{Every: "1h", Request: drover.Request{ID: "x"}}},
		"leave out --after":      {{Every: "1h", Request: drover.Request{After: "x"}}},
		"a deadline of its own;": {{Every: "1h", Request: drover.Request{Deadline: now}}},
	} {
		for _, request := range requests {
			if _, err := schedulerules.New(request, now); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got %v, want an error with %q", request, err, want)
			}
		}
	}
}
