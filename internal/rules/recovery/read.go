package recovery

import (
	"cmp"
	"time"

	"github.com/drover-sh/drover"
	"github.com/drover-sh/drover/internal/sys/text"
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
		plain:  plain,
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
		if reading.ResetsAt.After(now) && !reading.ResetsAt.Equal(window.ResetsAt) {
			reading.Earliest, reading.ResetsAt = said.bounds(reading.ResetsAt, now.In(zone))
		}
		reading.OneModel = window.OneModel || !window.spentAt(now) && namesModel().MatchString(said.words)
	case drover.FailureBilling:
		reading.OneModel = namesModel().MatchString(said.words)
	case drover.FailureTransient, drover.FailureOther:
		if at, ok := firstAfter(now, said.times.retries, said.times.resets); ok {
			earliest, _ := said.bounds(at, now.In(zone))
			reading.RetryAfter = cmp.Or(reading.RetryAfter, cmp.Or(earliest, at).Sub(now))
		}
	default:
	}
	return reading
}

// A statement is what the text of a report says.
type statement struct {
	// plain is the text without what transport and layout did to it.
	plain string
	// words is the text in the form that phrases are matched against.
	words string
	// status is the HTTP status that the text quotes, or 0.
	status int
	times  namedTimes
}
