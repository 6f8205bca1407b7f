package recovery

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// namedTimes are the times in a text, in its order. They may be in the past.
type namedTimes struct {
	// resets are when the text says that a limit lifts.
	resets []time.Time
	// retries are when it says to try again.
	retries []time.Time
}

func (n namedTimes) any() bool { return len(n.resets)+len(n.retries) > 0 }

// firstAfter returns the first time in the lists that is after now.
func firstAfter(now time.Time, lists ...[]time.Time) (time.Time, bool) {
	for _, t := range slices.Concat(lists...) {
		if t.After(now) {
			return t, true
		}
	}
	return time.Time{}, false
}

// A time counts only after a cue, since logs are full of other times. The cues
// take the form of prose or of a key: "resets at", "resets_at", "resetsAt".
const (
	keyWords   = `(?:[-_]?(?:at|in|after|delay|time|stamp|date|utc|seconds|secs|milliseconds|ms))*`
	proseWords = `(?:\b(?:at|in|on|for|after|until|again|time|date|is|the|this|around|about|approximately|roughly|least|automatically|daily)\b|[ :="'~(,·]|- )*`
	cueTail    = keyWords + proseWords
	maxCues    = 32
)

var (
	resetCue = lazyRegexp(`(?i)(?:reset(?:s|ting)?|\b(?:renew|refresh|lift|restore|replenish|refill)(?:e?s|e?d)?|regain access|available again|limit reached ?\|)` + cueTail)
	retryCue = lazyRegexp(`(?i)(?:try again|retry(?:ing)?|\b(?:wait|until|resumes?|(?:come|check) back|available))` + cueTail)

	connectionReset = lazyRegexp(`(?i)(connection|conn|stream) ?(was )?reset`)
)

// timesIn finds the times in plain text. The zone of now is the one for a time
// that names none.
func timesIn(plain string, now time.Time) namedTimes {
	return namedTimes{
		resets:  timesAfter(resetCue(), connectionReset().ReplaceAllString(plain, ""), now),
		retries: timesAfter(retryCue(), plain, now),
	}
}

func timesAfter(cue *regexp.Regexp, plain string, now time.Time) []time.Time {
	var times []time.Time
	for _, match := range cue.FindAllStringIndex(plain, maxCues) {
		if t, ok := readTime(strings.ToLower(plain[match[0]:match[1]]), plain[match[1]:], now); ok {
			times = append(times, t)
		}
	}
	return times
}

var (
	unixStamp  = lazyRegexp(`^(\d{10})(\d{3})?\b`)
	bareNumber = lazyRegexp(`^(\d{1,9}(?:\.\d+)?)(?:$|[ ,;"'})]|\.(?:$| ))`)
	// A bare number is a delay only as the value of a key, such as Retry-After.
	delayKey = lazyRegexp(`(after|delay|in|seconds|secs|ms)["' ]*[:=]["' ]*$`)
	milliKey = lazyRegexp(`(ms|milliseconds)\W*$`)
	delayCue = lazyRegexp(`\bin\W*$`)
)

// readTime reads the time at the start of s, which follows the cue.
func readTime(cue, s string, now time.Time) (time.Time, bool) {
	if m := unixStamp().FindStringSubmatch(s); m != nil {
		return time.Unix(int64(digits(m[1])), int64(digits(m[2]))*int64(time.Millisecond)), true
	}
	if delay, ok := readDelay(s); ok {
		return now.Add(delay), true
	}
	if delayCue().MatchString(cue) && !delayKey().MatchString(cue) { // "in 1:30" is no time of day.
		delay, ok := readCountdown(s)
		return now.Add(delay), ok
	}
	if strings.Contains(cue, "utc") {
		now = now.UTC()
	}
	if t, ok := readCalendar(s, now); ok {
		return t, true
	}
	if m := bareNumber().FindStringSubmatch(s); m != nil && delayKey().MatchString(cue) {
		unit := "s"
		if milliKey().MatchString(cue) {
			unit = "ms"
		}
		delay, ok := readDelay(m[1] + unit)
		return now.Add(delay), ok
	}
	return time.Time{}, false
}

// digits returns the value of what a pattern matched as a few digits, or 0 for
// a group that is empty.
func digits(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
