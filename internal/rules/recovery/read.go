package recovery

import (
	"cmp"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/text"
)

const detailLimit = 500

// Read says what a report means at the time now. A time in its text that names
// no zone is read in zone.
func Read(report Report, now time.Time, zone *time.Location) Reading {
	excerpt := excerptOf(report.Text)
	plain := plainText(excerpt)
	said := statement{
		words:  wordsOf(plain),
		status: statusIn(plain),
		times:  timesIn(plain, now.In(zone)),
	}
	cause := diagnose(report, said, now)

	reading := Reading{
		Class:             cause.class,
		Label:             cause.label,
		Detail:            text.Line(excerpt, detailLimit),
		RetryAfter:        max(report.RetryAfter, 0),
		WindowsUnreadable: report.WindowsUnreadable,
	}
	switch cause.class {
	case drover.FailureUsageLimit:
		window := blockingWindow(report.Windows, now)
		reading.Label = limitLabel(window, said.words)
		reading.ResetsAt, reading.JustReset = resetOf(window, said, now)
	case drover.FailureTransient, drover.FailureOther:
		if at, ok := firstAfter(now, said.times.retries, said.times.resets); ok {
			reading.RetryAfter = cmp.Or(reading.RetryAfter, at.Sub(now))
		}
	default:
	}
	return reading
}

// A statement is what the text of a report says.
type statement struct {
	// words is the text in the form that phrases are matched against.
	words string
	// status is the HTTP status that the text quotes, or 0.
	status int
	times  namedTimes
}
