package recovery

import (
	"cmp"
	"time"
)

// A wallTime is as much as a text says about a reading of the calendar and the
// clock. In its methods, a day is that date's midnight in UTC.
type wallTime struct {
	now time.Time
	// zone is nil if the text names none.
	zone *time.Location
	// year, month and day are 0 if the text does not give them.
	year, month, day int
	// isDay stands for a word such as "Friday" or "tomorrow". A date outranks it.
	isDay    func(day time.Time) bool
	clock    time.Duration
	hasClock bool
}

func (w *wallTime) setDate(year, month, day int) bool {
	w.year, w.month, w.day = year, month, day
	return month >= 1 && month <= 12
}

func (w *wallTime) setClock(hour, minute, second int) bool {
	w.clock, w.hasClock = time.Duration(hour*3600+minute*60+second)*time.Second, true
	return hour < 24 && minute < 60 && second < 60
}

func (w *wallTime) location() *time.Location { return cmp.Or(w.zone, w.now.Location()) }

func (w *wallTime) today() time.Time {
	year, month, day := w.now.In(w.location()).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// instant fills in what the text left out.
func (w *wallTime) instant() (time.Time, bool) {
	switch {
	case w.month != 0:
		return w.onDate()
	case w.hasClock:
		return w.next()
	case w.isDay != nil && !w.isDay(w.today()): // With no hour, today's reset may be yet to come.
		return w.next()
	default:
		return time.Time{}, false
	}
}

// onDate puts a date without a year in the year that brings it closest to now.
// So January 3 follows December 29, and yesterday does not mean next year.
func (w *wallTime) onDate() (time.Time, bool) {
	const halfYear = 183 * 24 * time.Hour
	day := func(year int) time.Time { return time.Date(year, time.Month(w.month), w.day, 0, 0, 0, 0, time.UTC) }
	year := w.year
	if year == 0 {
		year = w.today().Year() - 1
		for w.today().Sub(day(year)) > halfYear {
			year++
		}
	}
	return w.on(day(year)), day(year).Day() == w.day
}

// next returns the first time that fits and is yet to come or has just passed.
func (w *wallTime) next() (time.Time, bool) {
	for ahead := -1; ahead <= 7; ahead++ {
		day := w.today().AddDate(0, 0, ahead)
		if t := w.on(day); (w.isDay == nil || w.isDay(day)) && w.now.Sub(t) < resetGrace {
			return t, true
		}
	}
	return time.Time{}, false
}

// on returns when the clock has its reading on a day. A reading that a change
// of the clocks skips falls after the change. One that it repeats is the first,
// until that has passed. [time.Date] promises neither.
func (w *wallTime) on(day time.Time) time.Time {
	wall := day.Add(w.clock)
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(w.location()).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.AddDate(0, 0, -1)), offsetAt(wall.AddDate(0, 0, 1))
	first, second := wall.Add(-before), wall.Add(-after)
	if offsetAt(second) == after && (offsetAt(first) != before || !first.After(w.now)) {
		return second
	}
	return first
}
