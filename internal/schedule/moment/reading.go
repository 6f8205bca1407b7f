package moment

import "time"

// Reading returns what the calendar and the clock show at t, as a time in UTC,
// where every day has 24 hours.
func Reading(t time.Time) time.Time { return t.UTC().Add(offset(t)) }

// Instants returns when the clocks of a zone first and last show a [Reading]. The two differ only if a
// change of the clocks, as for daylight saving, repeats the reading. If a change skips the reading, both
// are the instant of the change. [time.Date] promises none of this.
func Instants(reading time.Time, zone *time.Location) (first, last time.Time) {
	before, after := offset(reading.Add(-day).In(zone)), offset(reading.Add(day).In(zone))
	first, last = reading.Add(-before).In(zone), reading.Add(-after).In(zone)
	switch showsBefore, showsAfter := offset(first) == before, offset(last) == after; {
	case showsBefore && showsAfter:
		return first, last
	case showsBefore:
		return first, first
	case showsAfter:
		return last, last
	}
	change, _ := first.ZoneBounds()
	return change, change
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
