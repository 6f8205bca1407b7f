package recovery

import (
	"slices"
	"time"
)

// bounds weighs a time in the future that the text names. If it is in doubt, the
// true one is taken to lie between earliest and latest. If not, earliest is zero.
// The zone of now is the one that the text was read in.
func (s statement) bounds(at, now time.Time) (earliest, latest time.Time) {
	earliest, latest = s.earliestInAnyZone(at, now), at
	if window := namedWindow(s.words); window > 0 && at.Sub(now) > window {
		latest = now.Add(window)
		if earliest.IsZero() || earliest.After(latest) {
			earliest = now
		}
	}
	return earliest.UTC(), latest.UTC()
}

// An agent writes times for people, in its own zone. A date in digits comes from a
// server, whose zone may be any.
var serverStamp = lazyRegexp(`\b[12]\d{3}[-/.]\d\d?[-/.]\d`)

// earliestInAnyZone returns zero if at does not depend on a server's zone.
func (s statement) earliestInAnyZone(at, now time.Time) time.Time {
	const furthestEast = 14 * 3600
	if !serverStamp().MatchString(s.plain) {
		return time.Time{}
	}
	there := timesIn(s.plain, now.In(time.FixedZone("", furthestEast)))
	if slices.ContainsFunc(slices.Concat(there.resets, there.retries), at.Equal) {
		return time.Time{}
	}
	_, offset := at.In(now.Location()).Zone()
	if earliest := at.Add(time.Duration(offset-furthestEast) * time.Second); earliest.After(now) {
		return earliest
	}
	return now
}

const windowLength = `((?:\d+|five|seven) ?(?:h|hrs?|hours?|d|days?))`

var (
	// A length is a window's only next to the word for a limit, since delays look the same.
	countedWindow = lazyRegexp(`\b` + windowLength + `(?: (?:rolling|usage|token|message|request|spend))* (?:limit|rate_limit|quota|cap|window)\b` +
		`|\b(?:(?:limit|quota) (?:(?:reached|exceeded) )?for(?: the)?|every|per) ` + windowLength + `\b`)
	calendarWindow = lazyRegexp(`\b(?:(hour|dai|week|month)ly|(?:per|every|this) (minute|hour|day|week|month))\b`)
)

// namedWindow returns the longest window that the words name, or 0.
func namedWindow(words string) (longest time.Duration) {
	const day = 24 * time.Hour
	lengths := map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "dai": day, "day": day, "week": 7 * day, "month": 31 * day}
	for _, m := range calendarWindow().FindAllStringSubmatch(words, maxCues) {
		longest = max(longest, lengths[m[1]+m[2]])
	}
	for _, m := range countedWindow().FindAllStringSubmatch(words, maxCues) {
		length, _ := readDelay(m[1] + m[2])
		longest = max(longest, length)
	}
	return longest
}
