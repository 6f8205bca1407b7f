package schedulerules

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/drover-sh/drover/internal/schedule/moment"
	"github.com/drover-sh/drover/internal/sys/text"
)

// readCron returns a function that gives the first slot after a time, or zero.
//
// Given a zone, the library misses a time that daylight saving skips, and fires twice at one that it
// repeats. So it is asked only about a [moment.Reading], which has no zone, and each reading is due the
// first time that the clock reaches it.
func readCron(expression string, zone *time.Location) (after func(time.Time) time.Time, err error) {
	readings, err := parseCron(strings.Fields(expression))
	if err != nil {
		return nil, fmt.Errorf("%.80q is not a cron expression: %w", expression, err)
	}
	return func(t time.Time) time.Time {
		for reading := readings.Next(moment.Reading(t.In(zone))); !reading.IsZero(); reading = readings.Next(reading) {
			if slot, _ := moment.Instants(reading, zone); slot.After(t) {
				return slot.UTC()
			}
		}
		return time.Time{}
	}, nil
}

func parseCron(fields []string) (cron.Schedule, error) {
	const dayOfWeek = 4
	switch {
	case len(fields) > 0 && strings.Contains(fields[0], "="):
		return nil, errors.New("it may not name a zone; use --tz")
	case len(fields) > 0 && fields[0] == "@every":
		return nil, errors.New("it may not be an interval; use --every")
	case len(fields) > dayOfWeek:
		fields[dayOfWeek] = sundayAsZero(fields[dayOfWeek])
	}
	readings, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("%s; give minute, hour, day, month and weekday in quotes, such as '30 2 * * mon-fri'", text.Line(err.Error(), 120))
	}
	return readings, nil
}

// sundayAsZero rewrites the 7 that crontabs allow and the library does not.
func sundayAsZero(weekdays string) string {
	days := strings.Split(weekdays, ",")
	for i, day := range days {
		if day == "7" {
			days[i] = "0"
		} else if from, ok := strings.CutSuffix(day, "-7"); ok {
			days[i] = from + "-6,0"
		}
	}
	return strings.Join(days, ",")
}
